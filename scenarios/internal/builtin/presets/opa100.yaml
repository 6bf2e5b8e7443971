# What is not here is as in edr. The library is PSM2.
description: Omni-Path, 100 Gb/s, on PCIe 3 hosts
fabric:
  preset: edr
  link:
    rate: OPA100          # sourced
    mtu: 8KiB             # assumed
  switch: {latency: 105ns, multicast_groups: 8192}   # assumed
  nic: {message_rate: 160e6}                         # assumed
  host:
    send_overhead: 220ns  # assumed: the protocol runs on the processor
    recv_overhead: 220ns  # assumed
    inline_limit: 16000B  # assumed: the processor writes a message to the NIC itself
    zero_copy_limit: 16000B   # assumed
    eager_limit: 64000B   # assumed
  rail_window: 128KiB     # sourced: PSM2's default rendezvous window
  window_overhead: 2us    # assumed
