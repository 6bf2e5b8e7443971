# Illustrative: every figure is assumed, and only the ranking of the three libraries is sourced.
description: Illustrative profile of LAM, which connects at start, on gigabit Ethernet
fabric:
  preset: ideal
  link: {rate: 1Gb/s, latency: 5us, mtu: 1448B, header: 90B}
  switch: {latency: 10us}
  host: {send_overhead: 12us, recv_overhead: 12us, eager_limit: 64KiB, handshakes: 2, copy_rate: 1GB/s, reduce_rate: 500MB/s,
         connect_time: 300us, connections: at_start}
