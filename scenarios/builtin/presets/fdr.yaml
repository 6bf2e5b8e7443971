# What is not here is as in edr.
description: InfiniBand FDR, 54.5 Gb/s, on PCIe 3 hosts
fabric:
  preset: edr
  link: {rate: 4xFDR}   # sourced
  switch: {latency: 200ns}   # assumed
  nic: {latency: 280ns, message_rate: 137e6, pci_rate: 52Gb/s}   # assumed
  host: {send_overhead: 160ns, recv_overhead: 160ns, copy_rate: 6GB/s, reduce_rate: 4GB/s, cache_rate: 10GB/s, shared_memory: {rate: 6GB/s, total_rate: 60GB/s}, ipoib: {rate: 20Gb/s}}   # assumed
