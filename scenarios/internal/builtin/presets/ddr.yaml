# What is not here is as in edr.
description: InfiniBand DDR, 16 Gb/s, on PCIe 2 hosts
fabric:
  preset: edr
  link: {rate: 4xDDR}   # sourced
  switch: {latency: 140ns}   # assumed
  nic: {latency: 600ns, message_rate: 10e6, pci_rate: 26Gb/s}   # assumed
  host: {send_overhead: 300ns, recv_overhead: 300ns, eager_limit: 16KiB,   # all assumed
         fetch_rate: 1.2GB/s, eager_rate: 5GB/s, unexpected_rate: 5GB/s,
         copy_rate: 2.5GB/s, reduce_rate: 1.5GB/s, cache_rate: 5GB/s, scratch: {fault_rate: 0.8GB/s, small_page_rate: 0.4GB/s},
         shared_memory: {rate: 2.5GB/s, total_rate: 10GB/s}, ipoib: {rate: 7Gb/s}}
