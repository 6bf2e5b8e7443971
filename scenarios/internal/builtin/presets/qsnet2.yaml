# What is not here is as in qsnet1.
description: Quadrics QsNet II, 900 MB/s, with range multicast
fabric:
  preset: qsnet1
  link: {rate: 1300MB/s, mtu: 1KiB}   # assumed
  switch: {latency: 21ns}             # sourced
  nic:
    latency: 400ns                    # fitted: an 8-byte write across 4,000 hosts takes 1.7 us
    pci_rate: 900MB/s                 # sourced
    pci_duplex_rate: 1064MB/s         # sourced: 64 bits at 133 MHz, shared by both directions
  host:                               # all assumed
    send_overhead: 200ns
    recv_overhead: 160ns
    copy_rate: 2GB/s
    reduce_rate: 1.2GB/s
    shared_memory: {rate: 1.5GB/s, total_rate: 5GB/s}
packet: {combine_latency: 120ns}      # assumed: QsNet I's, scaled as the switch latency is
