# What is not here is as in edr. The fabric is lossless, and congestion control is not modelled.
description: RoCE v2 on 100 Gb/s Ethernet, on PCIe 3 hosts
fabric:
  preset: edr
  link:
    rate: 100Gb/s
    header: 82B           # sourced: gap and preamble 20, Ethernet 18, IPv4 20, UDP 8, BTH 12, ICRC 4
  switch: {latency: 450ns}                # assumed
  nic: {latency: 450ns, queue_pairs: 8}   # assumed
  routing: ecmp
