# What is not here is as in h100, whose NVLink and NICs it has.
description: A host of 8 H200 GPUs, with NVSwitch and 8 NDR rails
fabric:
  preset: h100
  gpu:
    copy_rate: 2200GB/s         # assumed: half of the memory's rate, to read and to write
    reduce_rate: 2200GB/s       # assumed
    compute:
      memory: 141GB             # sourced
      memory_rate: 4800GB/s     # sourced
