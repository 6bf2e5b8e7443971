description: A 3D stencil solver on 8 x 8 x 8 ranks, whose halo exchange overlaps with its inner cells
fabric:
  preset: edr
  fat_tree: {radix: 36, hosts: 512}
job:
  iterations: 100
  steps:
    - {name: halo, operation: halo3d, size: 512KiB}
    - {name: inner, compute: 500us, after: []}
    - {name: faces, compute: 50us, after: [halo, inner]}
    - {name: residual, operation: allreduce, size: 8B}
sweep:
  - {key: fabric.fat_tree.oversubscription, values: [1, 2, 5]}
