# The prices and the power are made up: put in your own.
description: "For bom: the compute fabric of 4,096 H100 GPUs, built as a DGX SuperPOD is"
fabric:
  preset: h100
  fat_tree: {radix: 64, hosts: 512}
  routing: adaptive
job: {operation: allreduce, size: 1GiB, ranks_per_host: 8, buffers: gpu}
prices:
  switch: 32000
  nic: 1500
  fibre: 100
  transceiver: 600
  watts: {switch: 750, nic: 25, transceiver: 8}
