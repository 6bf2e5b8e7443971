# What is not here is as in ndr. The fits are to nccl-tests on one and two hosts, published by xxrjun,
# and on one host of Snellius (SURF), published by the odissei-benchmarks project.
# Give the job `ranks_per_host: 8` and `buffers: gpu`.
description: A host of 8 H100 GPUs, with NVSwitch and 8 NDR rails
fabric:
  preset: ndr
  rails: 8                      # assumed: one for each GPU
  rail_layout: rail_optimised   # assumed
  rail_policy: per_rank         # assumed
  gpu:
    count: 8                    # assumed
    launch: 12us                # fitted: on Snellius, whose runs include small sizes
    direct: {read_rate: 42GB/s} # fitted: one transfer between two hosts
    copy_rate: 1500GB/s         # assumed: half of HBM3's rate, to read and to write
    reduce_rate: 1500GB/s       # assumed
    nvlink:
      rate: 362GB/s             # fitted
      latency: 1us              # assumed
