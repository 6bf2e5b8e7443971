# What is not here is as in fdr.
description: InfiniBand FDR10, 40 Gb/s, on PCIe 3 hosts
fabric:
  preset: fdr
  link: {rate: 4xFDR10}   # sourced
