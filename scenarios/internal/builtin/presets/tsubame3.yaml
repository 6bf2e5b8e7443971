# What is not here is as in opa100. The sourced figures are from TSUBAME3's published description.
# The machine has 540 hosts on a full-bisection tree; give the tree, and ranks_per_host, in the scenario.
description: A TSUBAME3 host, with 4 P100 GPUs and 2 of its 4 Omni-Path ports in use
fabric:
  preset: opa100
  rails: 2                # sourced: the default, of 4
  rail_layout: one_tree   # assumed
  rail_policy: per_rank   # sourced: striping is off by default
  gpu:
    count: 4              # sourced
    copy_rate: 270GB/s    # assumed
    reduce_rate: 180GB/s  # assumed
    nvlink:
      rate: 20GB/s        # assumed: one NVLink 1 link
      latency: 2us        # assumed
      matrix:             # sourced: all joined, 0-2 and 1-3 by two links
        - [0, 1, 2, 1]
        - [1, 0, 1, 2]
        - [2, 1, 0, 1]
        - [1, 2, 1, 0]
    direct:
      send_limit: 30000B  # sourced: and all receives are direct
      read_rate: 7GB/s    # assumed
