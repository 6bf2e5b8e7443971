description: A 3D FFT of 1,024 cubed complex doubles on 16 x 16 ranks, with a transpose between its passes
fabric:
  preset: edr
  fat_tree: {radix: 36, hosts: 256}
job:
  steps:
    - {name: along x, compute: 20ms}
    - {name: rows, operation: alltoall, size: 4MiB, group: {size: 16}}
    - {name: along y, compute: 20ms}
    - {name: columns, operation: alltoall, size: 4MiB, group: {stride: 16}}
    - {name: along z, compute: 20ms}
sweep:
  - {key: fabric.fat_tree.oversubscription, values: [1, 2, 5]}
