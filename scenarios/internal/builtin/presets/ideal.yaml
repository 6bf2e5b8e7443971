description: No headers, switch latency or host costs; 100 Gb/s links without latency
fabric:
  link: {rate: 100Gb/s, latency: 0, mtu: 4KiB}
  rail_window: 128KiB
packet: {retries: 7}      # with no buffer given, each holds its link's round trip plus two packets
multicast: {rule: any-root}
