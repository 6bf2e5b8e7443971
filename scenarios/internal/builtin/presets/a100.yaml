# What is not here is as in hdr. Each figure is marked, and docs/gpus.md says what the fits are to.
description: A host of 8 A100 GPUs, with NVSwitch and 8 HDR rails
fabric:
  preset: hdr
  rails: 8                      # sourced: a DGX has a NIC for each GPU
  rail_layout: rail_optimised   # assumed
  rail_policy: per_rank         # assumed
  gpu:
    count: 8                    # sourced
    launch: 9.9us               # fitted
    direct: {read_rate: 24.4GB/s}   # assumed: a healthy cluster's rings reach 95% of its ports
    copy_rate: 750GB/s          # assumed: half of the memory's rate, to read and to write
    reduce_rate: 750GB/s        # assumed
    nvlink:
      rate: 240GB/s             # sourced: NCCL's own figure
      latency: 400ns            # assumed
    nccl:
      generation: ampere
      # A channel's rate, but under LL, is assumed: 16 of them fill 95% of the ports. Its other figures are fitted.
      ll: {latency: 260ns, rate: 3.9GB/s}
      ll128: {latency: 1.5us, rate: 12.5GB/s, pause: 790ns}
      simple: {latency: 6.1us, rate: 12.5GB/s, pause: 3.6us}
      proxy: 8.3us              # assumed: as in h100
      post: 2.4us               # assumed: as in h100
      flush: 7.4us              # assumed: as in h100
      sharp_rate: 20GB/s        # sourced: an NCCL maintainer's figure for one HDR NIC
      sharp_latency: 10us       # assumed
    compute:
      tflops: 312               # sourced
      memory: 80GiB             # sourced
      memory_rate: 2039GB/s     # sourced
      # Attention is assumed, and the other efficiencies are fitted. docs/training.md says to what.
      efficiency: {matmul: 0.775, attention: 0.55, memory: 1, scores: 0.61}
      layer_time: 140us         # fitted
