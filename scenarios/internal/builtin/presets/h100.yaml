# What is not here is as in ndr. Each figure is marked, and docs/gpus.md says what the fits are to.
description: A host of 8 H100 GPUs, with NVSwitch and 8 NDR rails
fabric:
  preset: ndr
  rails: 8                      # sourced: a DGX has a NIC for each GPU
  rail_layout: rail_optimised   # assumed
  rail_policy: per_rank         # assumed
  gpu:
    count: 8                    # sourced
    launch: 5.7us               # fitted
    direct: {read_rate: 48.8GB/s}   # assumed: a healthy cluster's rings reach 95% of its ports
    copy_rate: 1500GB/s         # assumed: half of the memory's rate, to read and to write
    reduce_rate: 1500GB/s       # assumed
    nvlink:
      rate: 370.8GB/s           # sourced: NCCL's own figure
      latency: 400ns            # assumed
      multicast: true           # sourced
      multicast_rate: 308GB/s   # fitted
      multicast_latency: 12.4us # fitted
    nccl:
      generation: hopper
      # A channel's rate, but under LL, is assumed: 16 of them fill 95% of the ports. Its other figures are fitted.
      ll: {latency: 300ns, rate: 10.8GB/s}
      ll128: {latency: 640ns, rate: 25GB/s, pause: 550ns}
      simple: {latency: 3.5us, rate: 25GB/s, pause: 1.8us}
      proxy: 8.3us              # assumed: as in b200
      post: 2.4us               # assumed: as in b200
      flush: 7.4us              # fitted
      sharp_rate: 35.7GB/s      # assumed: as in b200
      sharp_latency: 10us       # assumed
    compute:
      tflops: 989               # sourced
      fp8_tflops: 1979          # sourced
      memory: 80GiB             # sourced
      memory_rate: 3350GB/s     # sourced
      # Attention and scores are assumed, and the other efficiencies are fitted. docs/training.md says to what.
      efficiency: {matmul: 0.85, fp8: 0.8, attention: 0.6, memory: 0.18, scores: 0.61}
      layer_time: 30us          # fitted
