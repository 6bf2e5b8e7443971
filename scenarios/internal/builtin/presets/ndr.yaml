# What is not here is as in hdr. The fits are to 49 timings of Open MPI collectives on 32 hosts of
# MareNostrum 5 (BSC), published by the authors of PICO. Their switch hops are unknown, so no latency is taken.
description: InfiniBand NDR, 400 Gb/s, on PCIe 5 hosts
fabric:
  preset: hdr
  link: {rate: 4xNDR}                   # sourced
  switch:
    latency: 200ns                      # assumed
    reduction_trees: 511                # sourced: SHARP on Quantum-2
    streams: 0                          # sourced: several in one switch
    streams_per_port: 1                 # sourced
  nic: {message_rate: 330e6, pci_rate: 440Gb/s}   # assumed
  host:
    send_overhead: 250ns                # fitted
    recv_overhead: 60ns                 # fitted
    unexpected_rate: 30GB/s             # fitted
    copy_rate: 9.4GB/s                  # fitted
    reduce_rate: 8.8GB/s                # fitted
    cache: 5MiB                         # fitted
    cache_rate: 30GB/s                  # fitted
    scratch: {fault_rate: 6.2GB/s}      # fitted
    shared_memory: {total_rate: 300GB/s}   # assumed
  gpu:                                  # all assumed
    direct: {read_rate: 50GB/s}
    staging: {rate: 44GB/s}
