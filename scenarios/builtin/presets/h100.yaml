# What is not here is as in ndr. The fit is to nccl-tests on one host, published by xxrjun.
# Give the job `ranks_per_host: 8` and `buffers: gpu`.
description: A host of 8 H100 GPUs, with NVSwitch and 8 NDR rails
fabric:
  preset: ndr
  rails: 8                      # assumed: one for each GPU
  rail_layout: rail_optimised   # assumed
  rail_policy: per_rank         # assumed
  gpu:
    count: 8
    copy_rate: 1500GB/s         # assumed: half of HBM3's rate, to read and to write
    reduce_rate: 1500GB/s       # assumed
    nvlink:
      rate: 370GB/s             # fitted: the bus bandwidth of large allgathers
      latency: 1us              # assumed
