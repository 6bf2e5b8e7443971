description: Broadcasts of all sizes on 256 QsNet hosts with 10% failed, planned for time and for the fewest steps
fabric:
  preset: qsnet1
  tree: {down: [4, 4, 4, 4], up: [1, 4, 4, 4]}
job:
  operation: bcast
  algorithm: multicast
  size: [8B, 64B, 512B, 4KiB, 32KiB, 256KiB, 2MiB, 16MiB, 128MiB]
multicast: {rule: broadcast-tree}
failures:
  - {random_hosts: 10%}
sweep:
  - {key: multicast.objective, values: [time, steps]}
