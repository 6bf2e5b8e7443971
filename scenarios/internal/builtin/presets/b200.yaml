# What is not here is as in h100. Each figure is marked, and docs/gpus.md says what the fits are to.
description: A host of 8 B200 GPUs, with NVSwitch and 8 NDR rails
fabric:
  preset: h100
  gpu:
    launch: 8us                 # fitted
    copy_rate: 3600GB/s         # assumed: half of the memory's rate, to read and to write
    reduce_rate: 3600GB/s       # assumed
    nvlink:
      rate: 721.8GB/s           # sourced: NCCL's own figure
      multicast_rate: 540GB/s   # fitted
      multicast_latency: 21us   # fitted
    nccl:
      generation: blackwell
      # A channel's rate, but under LL, is assumed: 16 of them fill 95% of the ports. Its other figures are fitted.
      ll: {latency: 790ns, rate: 7.9GB/s}
      ll128: {latency: 1.5us, rate: 25GB/s, pause: 1.9us}
      simple: {latency: 5.6us, rate: 25GB/s, pause: 1.2us}
      proxy: 8.3us              # fitted
      post: 2.4us               # fitted
      flush: 7.4us              # fitted
      sharp_rate: 35.7GB/s      # fitted
    compute:
      tflops: 2250              # sourced
      fp8_tflops: 4500          # sourced
      memory: 180GiB            # sourced
      memory_rate: 8000GB/s     # sourced
      efficiency: {matmul: 0.64, fp8: 0.595, attention: 0.45, memory: 0.133}   # fitted: those of h100, scaled to one step
      layer_time: 40us          # fitted likewise
