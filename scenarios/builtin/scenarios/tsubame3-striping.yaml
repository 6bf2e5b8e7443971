description: One message striped over TSUBAME3's 4 ports, by rendezvous window
fabric:
  preset: tsubame3
  tree: {down: [2], up: [1]}
  rails: 4
  rail_policy: stripe
job:
  operation: pingpong
  size: [1MiB, 64MiB]
sweep:
  - {key: fabric.rail_window, values: [32KiB, 128KiB, 1MiB, 4MiB]}
