# What is not here is as in xdr. The fabric is lossless, and congestion control is not modelled.
description: RoCE v2 on 800 Gb/s Ethernet, on PCIe 6 hosts
fabric:
  preset: xdr
  link: {rate: 800Gb/s, header: 82B}     # sourced: as in roce100
  switch: {latency: 700ns}                # assumed
  nic: {latency: 400ns, queue_pairs: 8}   # assumed
  routing: ecmp
