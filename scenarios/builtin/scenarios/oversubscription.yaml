description: What tapering the leaves costs an alltoall and a ring allreduce on 256 HDR hosts
fabric:
  preset: hdr
  fat_tree: {radix: 40, hosts: 256}
job:
  operation: [alltoall, allreduce]
  algorithm: [pairwise, ring]
  size: 1MiB
sweep:
  - {key: fabric.fat_tree.oversubscription, values: [1, 3, 7]}
