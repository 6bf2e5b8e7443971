description: The algorithm, protocol and channels that NCCL picks for each size, on 16 H100 hosts
fabric:
  preset: h100
  fat_tree: {radix: 64, hosts: 16}
job:
  operation: allreduce
  size: [1KiB, 64KiB, 4MiB, 64MiB, 256MiB, 4GiB]
