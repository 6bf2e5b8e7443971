# What is not here is as in b200.
description: A GB200 NVL72, whose NVLink joins 18 hosts of 4 GPUs, each host with 4 NDR rails
fabric:
  preset: b200
  rails: 4                      # assumed: a NIC of 400 Gb/s for each GPU
  gpu:
    count: 4                    # sourced
    nvlink:
      domain: 18                # sourced
      multicast_rate: 413GB/s   # fitted
      multicast_latency: 35us   # fitted
    compute:
      tflops: 2500              # sourced
      fp8_tflops: 5000          # sourced
      memory: 186GiB            # sourced
