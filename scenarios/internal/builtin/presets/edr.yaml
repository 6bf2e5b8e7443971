# Each figure is marked: sourced (from a specification), fitted (to a measurement) or assumed.
# The fits are to osu_latency, osu_bw and osu_bibw between two hosts of CSD3 (Cambridge),
# published by StackHPC.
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
    latency: 315ns        # fitted
    message_rate: 150e6   # assumed
    concurrency: 8        # assumed
    pci_rate: 110Gb/s     # assumed: PCIe 3 x16, less its packets' overhead
  host:
    send_overhead: 120ns  # fitted
    recv_overhead: 80ns   # fitted
    inline_limit: 128B    # assumed
    fetch_latency: 270ns  # fitted
    fetch_rate: 5GB/s     # fitted
    eager_rate: 16GB/s    # fitted
    unexpected_rate: 16GB/s   # assumed: one more such copy
    fragment: 8KiB        # assumed: UCX's segment
    zero_copy_limit: 8KiB # assumed: one segment
    eager_limit: 256KiB   # sourced: UCX's threshold for blocking sends
    handshakes: 2         # sourced: request to send, then the answer or RDMA read
    registration: 120ns   # fitted
    acknowledged: true    # assumed: a reliable connection completes a send on its acknowledgement
    copy_rate: 8GB/s      # assumed
    reduce_rate: 5GB/s    # assumed
    cache: 2MiB           # assumed: a core's level 2, and its share of level 3
    cache_rate: 16GB/s    # assumed: as eager_rate
    scratch:
      fault_rate: 4GB/s        # assumed
      huge_page: 2MiB          # assumed: transparent huge pages are on
      small_page_rate: 2GB/s   # assumed: 2 us for a page of 4 KiB
      map_limit: 32MiB         # sourced: the most to which glibc raises its mmap threshold
      trim_limit: 256KiB       # assumed
    shared_memory: {latency: 150ns, rate: 10GB/s, total_rate: 100GB/s}   # assumed
    ipoib: {overhead: 5us, rate: 30Gb/s}                                 # assumed
  gpu:                    # all assumed: a PCIe 3 GPU without NVLink
    copy_rate: 300GB/s
    reduce_rate: 200GB/s
    direct: {read_rate: 9GB/s}
    staging: {latency: 5us, rate: 11GB/s, chunk: 256KiB}
packet:
  virtual_output_queues: true   # assumed: InfiniBand switches do not block at the head of a line
  timeout: 1.073741824s   # assumed: 4.096 us x 2^18
multicast: {rule: table}
recovery:
  timeout: 1.0737s        # assumed: 4.096 us x 2^18, about what MPI libraries and NCCL set
  retries: 7              # sourced: the most that a reliable connection allows
  detection: 100ms        # assumed
  recompute: 500ms        # assumed
  install: 100ms          # assumed
  failover: 100ms         # assumed
