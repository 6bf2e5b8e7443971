# What is not here is as in hdr. The fabric is lossless, and congestion control is not modelled.
description: RoCE v2 on 200 Gb/s Ethernet, on PCIe 4 hosts
fabric:
  preset: hdr
  link: {rate: 200Gb/s, header: 82B}     # sourced: as in roce100
  switch: {latency: 600ns}                # assumed
  nic: {latency: 450ns, queue_pairs: 8}   # assumed
  routing: ecmp
