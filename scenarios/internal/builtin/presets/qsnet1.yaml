# Each figure is marked: sourced, fitted or assumed. The sources are the papers of Coll, Mora, Duato,
# Petrini and Frachtenberg on QsNet. Its fat trees are 4-ary.
description: Quadrics QsNet I, 320 MB/s, with range multicast
fabric:
  preset: ideal
  link:
    rate: 400MB/s         # assumed
    latency: 21ns         # sourced: 50 m of cable over the 12 links of a 4,000-host machine
    mtu: 320B             # assumed
    header: 56B           # assumed
  switch: {latency: 35ns} # sourced
  nic:
    latency: 570ns        # fitted: an 8-byte write across 4,000 hosts takes 2.5 us
    pci_rate: 320MB/s     # sourced
    pci_duplex_rate: 528MB/s   # sourced: 64 bits at 66 MHz, shared by both directions
    concurrency: 16       # assumed
  host:                   # all assumed
    send_overhead: 300ns
    recv_overhead: 250ns
    eager_limit: 320B
    handshakes: 2
    copy_rate: 800MB/s
    reduce_rate: 500MB/s
    shared_memory: {latency: 500ns, rate: 600MB/s, total_rate: 2GB/s}
packet:
  hold_links: true        # assumed
  combine_latency: 200ns  # fitted: a hardware broadcast reaches 140 MB/s on 1,024 hosts, and near 320 on 64
multicast: {rule: any-root}
