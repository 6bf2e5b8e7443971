# The prices are made up: put in your own.
description: "For capacity: the cheapest fat tree for 128 hosts that meets a target with 2% of its uplinks down"
fabric:
  preset: ndr
  fat_tree: {radix: 32, hosts: 128}
job:
  mix:
    - {operation: allreduce, algorithm: rabenseifner, size: 1MiB, weight: 4}
    - {operation: alltoall, algorithm: pairwise, size: 512KiB}
failures:
  - {random_links: 2%}
trials: 10
prices:
  - {rate: 200Gb/s, switch: 4000, port: 300, cable: 300, nic: 1100}
  - {rate: 400Gb/s, switch: 4000, port: 500, cable: 700, nic: 1700}
capacity:
  target: 5ms
  percentile: 90%
  radix: [32, 64]
  oversubscription: [1, 3]
  rails: [1, 2]
  rate: [4xHDR, 4xNDR]
