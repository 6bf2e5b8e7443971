# What is not here is as in edr.
description: InfiniBand FDR, 54.5 Gb/s, on PCIe 3 hosts
fabric:
  preset: edr
  link: {rate: 4xFDR}   # sourced
  switch: {latency: 200ns}   # assumed
  nic: {latency: 280ns, message_rate: 137e6, pci_rate: 52Gb/s}   # assumed
  host: {send_overhead: 160ns, recv_overhead: 160ns, eager_limit: 16KiB,   # all assumed
         fetch_rate: 3GB/s, eager_rate: 10GB/s, unexpected_rate: 10GB/s,
         copy_rate: 6GB/s, reduce_rate: 4GB/s, cache_rate: 10GB/s, scratch: {fault_rate: 2GB/s, small_page_rate: 1GB/s},
         shared_memory: {rate: 6GB/s, total_rate: 60GB/s}, ipoib: {rate: 20Gb/s}}
