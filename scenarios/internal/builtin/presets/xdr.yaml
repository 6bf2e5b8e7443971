# What is not here is as in ndr.
description: InfiniBand XDR, 800 Gb/s, on PCIe 6 hosts
fabric:
  preset: ndr
  link: {rate: 4xXDR}   # sourced
  switch: {latency: 200ns}   # assumed
  nic: {latency: 270ns, message_rate: 500e6, pci_rate: 880Gb/s}   # assumed
  gpu: {direct: {read_rate: 100GB/s}, staging: {rate: 88GB/s}}   # assumed
