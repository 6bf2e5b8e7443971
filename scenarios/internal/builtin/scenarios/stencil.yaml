description: A 3D stencil solver on 8 x 8 x 8 ranks, whose halo exchange overlaps with its inner cells
fabric:
  preset: edr
  fat_tree: {radix: 36, hosts: 512}
job:
  iterations: 100
  steps:
    - {name: x, operation: halo, size: 512KiB, group: {size: 8}}
    - {name: y, operation: halo, size: 512KiB, group: {size: 8, stride: 8}, after: []}
    - {name: z, operation: halo, size: 512KiB, group: {size: 8, stride: 64}, after: []}
    - {name: inner, compute: 500us, after: []}
    - {name: faces, compute: 50us, after: [x, y, z, inner]}
    - {name: residual, operation: allreduce, size: 8B}
sweep:
  - {key: fabric.fat_tree.oversubscription, values: [1, 2, 5]}
