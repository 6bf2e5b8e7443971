description: NCCL's ring and tree against SHARP, on 8 B200 hosts
fabric:
  preset: b200
  fat_tree: {radix: 64, hosts: 8}
  switch: {sharp: true}
job:
  operation: allreduce
  algorithm: [nccl_ring, nccl_tree, nccl_nvls_tree, nccl_collnet, nccl_nvls]
  size: 2GiB
