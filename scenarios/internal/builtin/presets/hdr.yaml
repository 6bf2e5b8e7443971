# What is not here is as in edr.
description: InfiniBand HDR, 200 Gb/s, on PCIe 4 hosts
fabric:
  preset: edr
  link: {rate: 4xHDR}                   # sourced
  switch:
    latency: 130ns                      # assumed: error correction adds to EDR's
    reduction_trees: 63                 # sourced: SHARP on Quantum
    streams: 1                          # sourced
  nic: {message_rate: 200e6, pci_rate: 220Gb/s}   # assumed
  host:                                 # all assumed
    fetch_rate: 7GB/s
    copy_rate: 10GB/s
    reduce_rate: 8GB/s
    cache: 4MiB
    cache_rate: 20GB/s
    shared_memory: {rate: 15GB/s, total_rate: 200GB/s}
    ipoib: {rate: 40Gb/s}
  gpu:                                  # all assumed
    direct: {read_rate: 24GB/s}
    staging: {rate: 22GB/s}
