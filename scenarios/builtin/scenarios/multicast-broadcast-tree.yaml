description: What it costs to send all multicasts through one spanning tree (for the multicast command)
fabric:
  tree: {down: [4, 4, 4, 4, 4, 4], up: [1, 4, 4, 4, 4, 4]}
multicast: {planner: [largest_first, greedy]}
failures:
  - {random_hosts: 1%}
trials: 100
sweep:
  - {key: fabric.tree.hosts, values: [256, 1024, 4096]}
  - {key: failures.0.random_hosts, values: [0.8%, 2%]}
  - {key: multicast.rule, values: [any-root, broadcast-tree]}
