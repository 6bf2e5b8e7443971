# The prices are made up: put in your own.
fabric:
  preset: hdr
  fat_tree: {radix: 24, hosts: 96}
job:
  mix:
    - operation: allreduce
      size: 1MiB
      weight: 10
    - operation: alltoall
      size: 256KiB
      weight: 4
prices:
  - {rate: EDR, switch: 12000, cable: 150, nic: 700}
  - {rate: HDR, switch: 20000, cable: 300, nic: 1100}
  - {rate: NDR, switch: 32000, cable: 600, nic: 1700}
  - {rate: XDR, switch: 55000, cable: 1200, nic: 2600}
