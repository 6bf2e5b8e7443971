# Each figure is marked: sourced (from a specification), fitted (to a measurement) or assumed.
# The fits are to OSU runs between two hosts of CSD3 (Cambridge), published by StackHPC.
description: InfiniBand EDR, 100 Gb/s, on PCIe 3 hosts
fabric:
  preset: ideal
  link:
    rate: 4xEDR           # sourced
    latency: 25ns         # assumed: 5 m of cable
    mtu: 4KiB             # sourced
    header: 26B           # sourced: LRH, BTH and both CRCs
  switch:
    latency: 90ns         # assumed
    multicast_groups: 16383   # sourced: the range of multicast LIDs
  nic:
    latency: 270ns        # fitted: osu_latency of 0.97 us at 8 B
    message_rate: 150e6   # assumed
    concurrency: 8        # assumed
    pci_rate: 110Gb/s     # assumed: PCIe 3 x16, less its packets' overhead
  host:
    send_overhead: 150ns  # fitted: osu_bw of 6.5 M messages/s
    recv_overhead: 140ns  # assumed: a little under the sender's
    eager_limit: 16KiB    # assumed
    handshakes: 2         # sourced: request to send, then the answer or RDMA read
    copy_rate: 8GB/s      # assumed
    reduce_rate: 5GB/s    # assumed
    cache: 256KiB         # assumed
    cache_rate: 12GB/s    # fitted: osu_bw of 8.9 GB/s at 4 KiB
    shared_memory: {latency: 150ns, rate: 10GB/s, total_rate: 100GB/s}   # assumed
    ipoib: {overhead: 5us, rate: 30Gb/s}                                 # assumed
  gpu:                    # all assumed: a PCIe 3 GPU without NVLink
    copy_rate: 300GB/s
    reduce_rate: 200GB/s
    direct: {read_rate: 9GB/s}
    staging: {latency: 5us, rate: 11GB/s, chunk: 256KiB}
packet:
  timeout: 1.073741824s   # assumed: 4.096 us x 2^18
multicast: {rule: table}
recovery:
  timeout: 1.0737s        # assumed: 4.096 us x 2^18, about what MPI libraries and NCCL set
  retries: 7              # sourced: the most that a reliable connection allows
  detection: 100ms        # assumed
  recompute: 500ms        # assumed
  install: 100ms          # assumed
  failover: 100ms         # assumed
