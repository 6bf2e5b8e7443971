# What is not here is as in hdr.
description: InfiniBand NDR, 400 Gb/s, on PCIe 5 hosts
fabric:
  preset: hdr
  link: {rate: 4xNDR}                   # sourced
  switch: {latency: 200ns}              # assumed
  nic: {message_rate: 330e6, pci_rate: 440Gb/s}   # assumed
  host:                                 # all assumed
    cache: 1MiB
    shared_memory: {total_rate: 300GB/s}
  gpu:                                  # all assumed
    direct: {read_rate: 50GB/s}
    staging: {rate: 44GB/s}
