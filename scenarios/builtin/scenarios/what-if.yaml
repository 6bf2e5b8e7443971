# The prices are made up: put in your own.
description: "For compare: more spines, faster uplinks or more hosts for a tapered tree, on a mix of collectives"
fabric:
  preset: edr
  tree: {down: [24, 4], up: [1, 6]}
job:
  mix:
    - {operation: allreduce, size: 1MiB, weight: 10}
    - {operation: alltoall, size: 256KiB, weight: 4}
    - {operation: barrier, weight: 100}
prices:
  - {rate: 100Gb/s, switch: 12000, cable: 150, nic: 700}
  - {rate: 200Gb/s, switch: 20000, cable: 300, nic: 1100}
variants:
  - {name: six more spines, edits: {add_spines: 6}}
  - {name: HDR uplinks, edits: {set_rate: 4xHDR, level: 1}}
  - {name: one more leaf, edits: {add_leaves: 1}}
  - {name: a spine down, set: {failures: [{switch: s2.0}]}}
