description: A long broadcast against the share of failed hosts, planned for time and for the fewest steps
fabric:
  tree: {down: [4, 4, 4, 4], up: [1, 4, 4, 4]}
  link: {latency: 100ns}
job: {operation: bcast, algorithm: multicast, size: 12.5MB}
multicast: {rule: broadcast-tree}
failures:
  - {random_hosts: 1%}
trials: 5
sweep:
  - {key: multicast.objective, values: [time, steps]}
  - {key: failures.0.random_hosts, values: [0%, 1%, 2%, 5%, 10%]}
