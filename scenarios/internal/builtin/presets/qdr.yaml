# What is not here is as in edr.
description: InfiniBand QDR, 32 Gb/s, on PCIe 2 hosts
fabric:
  preset: edr
  link: {rate: 4xQDR}   # sourced
  switch: {latency: 100ns}   # assumed
  nic: {latency: 420ns, message_rate: 40e6, pci_rate: 26Gb/s}   # assumed
  host: {send_overhead: 200ns, recv_overhead: 200ns, eager_limit: 16KiB,   # all assumed
         fetch_rate: 1.5GB/s, eager_rate: 8GB/s, unexpected_rate: 8GB/s,
         copy_rate: 4GB/s, reduce_rate: 2.5GB/s, cache_rate: 8GB/s, scratch: {fault_rate: 1GB/s, small_page_rate: 0.5GB/s},
         shared_memory: {rate: 4GB/s, total_rate: 30GB/s}, ipoib: {rate: 12Gb/s}}
