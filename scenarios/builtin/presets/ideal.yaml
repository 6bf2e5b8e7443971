description: No headers, switch latency or host costs; 100 Gb/s links without latency
fabric:
  link: {rate: 100Gb/s, latency: 0, mtu: 4KiB}
  rail_window: 128KiB
multicast: {rule: any-root}
