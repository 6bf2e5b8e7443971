# What is not here is as in ndr. The fabric is lossless, and congestion control is not modelled.
description: RoCE v2 on 400 Gb/s Ethernet, on PCIe 5 hosts
fabric:
  preset: ndr
  link: {rate: 400Gb/s, header: 82B}     # sourced: as in roce100
  switch: {latency: 700ns}                # assumed
  nic: {latency: 450ns, queue_pairs: 8}   # assumed
  routing: ecmp
