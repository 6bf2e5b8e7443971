description: Healing against starting again, as three hosts die later and later in a broadcast, with software that adopts orphans too
fabric:
  preset: qsnet1
  tree: {down: [4, 4, 4], up: [1, 4, 4]}
job: {operation: bcast, algorithm: [multicast, pipeline], size: 16MiB, segment: 32KiB}
failures:
  - {random_hosts: 3}
  - {random_hosts: 3, at: 10ms}
recovery: {mode: none, adopt_orphans: true, detection: 1ms}
sweep:
  - {key: recovery.multicast, values: [rebuild, repair]}
  - {key: failures.1.at, values: [10ms, 30ms, 50ms]}
