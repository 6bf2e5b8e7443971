# What is not here is as in edr.
description: InfiniBand SDR, 8 Gb/s, on PCIe 1 hosts
fabric:
  preset: edr
  link: {rate: 4xSDR}   # sourced
  switch: {latency: 200ns}   # assumed
  nic: {latency: 1400ns, message_rate: 2e6, pci_rate: 12Gb/s}   # assumed
  host: {send_overhead: 450ns, recv_overhead: 450ns, eager_limit: 16KiB,   # all assumed
         fetch_rate: 0.6GB/s, eager_rate: 3GB/s, unexpected_rate: 3GB/s,
         copy_rate: 1.5GB/s, reduce_rate: 1GB/s, cache_rate: 3GB/s, scratch: {fault_rate: 0.5GB/s, small_page_rate: 0.25GB/s},
         shared_memory: {rate: 1.5GB/s, total_rate: 5GB/s}, ipoib: {rate: 3Gb/s}}
