# Each entry is a scenario, and for each key a value that must change its results, or have it refused.
- command: fabric
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 2]}, rails: 2}}
  vary:
    fabric.tree.down: [4, 5]
    fabric.tree.up: [1, 3]
    fabric.tree.cables: [1, 2]
    fabric.tree.hosts: 9
    fabric.level_rates: [EDR, FDR]
    fabric.rails: 3
    fabric.rail_layout: one_tree
    failures.0.hosts: 3
    failures.0.nic: h3.1
    failures.0.switch: s2.0
    failures.0.subtree: s1.1
    failures.0.link: [s1.0, s2.0]
    failures.0.random_hosts: 1
    failures.0.random_links: 1
    failures.0.random_switches: 1
    failures.0.random_subtrees: 1
    trials: 2
- command: fabric
  scenario: {fabric: {fat_tree: {radix: 8, hosts: 16}}, failures: [{link: [s1.0, s2.0]}, {random_links: 2}]}
  vary: {fabric.fat_tree.radix: 6, fabric.fat_tree.hosts: 17, fabric.fat_tree.oversubscription: 3, fabric.fat_tree.levels: 3, failures.0.cable: 1, seed: 5}
- command: fabric
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 2]}}, failures: [{random_links: 2}], sweep: [{key: fabric.tree.hosts, values: [8]}]}
  vary: {failures.0.level: 0, sweep.0.key: seed, sweep.0.values: [9]}
- command: fabric
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 2]}}}
  vary:
    fabric.nics: ibstat.txt
    fabric.file: tiny.ibnetdiscover
    fabric.edits.0.add_spines: 1
    fabric.edits.0.add_leaves: 1
    fabric.edits.0.add_hosts: 1
    fabric.edits.0.remove_spines: 1
    fabric.edits.0.remove_leaves: 1
    fabric.edits.0.remove_hosts: 1
- command: fabric
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 2]}, edits: [{add_cables: 1, from: s1.0, to: s2.0}]}}
  vary: {fabric.edits.0.add_cables: 2, fabric.edits.0.from: [s1.0, s1.1], fabric.edits.0.to: [s2.0, s2.1]}
- command: fabric
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 2]}, edits: [{remove_cables: 0, from: s1.0, to: s2.0}]}}
  vary: {fabric.edits.0.remove_cables: 1}
- command: fabric
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 2]}, edits: [{set_rate: FDR, level: 1}]}}
  vary: {fabric.edits.0.set_rate: QDR, fabric.edits.0.level: 0}
- command: fabric --loads
  scenario: {fabric: {file: tiny.ibnetdiscover}}
  vary: {fabric.tables: one-cable.dump_fts}
- command: fabric
  scenario: {fabric: {file: tiny.ibnetdiscover, edits: [{add_hosts: 80, more_ports: true}]}}
  refuse: {fabric.edits.0.more_ports: false}

- command: run
  scenario:
    fabric: {preset: edr, tree: {down: [4, 2], up: [1, 2]}, host: {connect_time: 1us}}
    job: {operation: [allreduce, bcast, alltoall, shift], algorithm: [rabenseifner, chain, linear], size: [12, 2KiB, 12KiB, 1MiB, 40MiB], ranks_per_host: 2}
  vary:
    fabric.preset: hdr
    fabric.routing: hash
    fabric.network: roce100
    fabric.level_latencies: [25ns, 1us]
    fabric.link.rate: FDR
    fabric.link.latency: 1us
    fabric.link.mtu: 256
    fabric.link.header: 100
    fabric.switch.latency: 1us
    fabric.nic.latency: 1us
    fabric.nic.message_rate: 1000
    fabric.nic.concurrency: 1
    fabric.nic.pci_rate: 1GB/s
    fabric.nic.pci_duplex_rate: 1GB/s
    fabric.host.send_overhead: 1us
    fabric.host.recv_overhead: 1us
    fabric.host.eager_limit: 100
    fabric.host.handshakes: 5
    fabric.host.copy_rate: 1GB/s
    fabric.host.reduce_rate: 1GB/s
    fabric.host.cache: 1
    fabric.host.cache_rate: 1GB/s
    fabric.host.shared_memory.latency: 9us
    fabric.host.shared_memory.rate: 1GB/s
    fabric.host.shared_memory.total_rate: 1GB/s
    fabric.host.connect_time: 2us
    fabric.host.connections: on_first_use
    fabric.host.transport: ipoib
    job.operation: [allreduce, bcast, alltoall]
    job.algorithm: ompi
    job.size: 64
    job.ranks: 5
    job.ranks_per_host: 1
    job.hosts: 1-6
    job.placement: cyclic
    job.root: 3
    job.group.size: 2
    job.group.stride: 2
    job.segment: 64KiB
    job.fanout: 2
    job.offset: 5
    job.iterations: 2
    job.buffers: gpu
- command: run
  scenario:
    fabric:
      tree: {down: [4], up: [1]}
      link: {latency: 1us}
      host: {eager_limit: 64KiB, handshakes: 2, copy_rate: 5GB/s, inline_limit: 100, fetch_latency: 1us, scratch: {fault_rate: 1GB/s, map_limit: 32MiB, trim_limit: 64MiB, huge_page: 1MiB, small_page_rate: 500MB/s}}
    job: {operation: allreduce, algorithm: [recursive_doubling, ring, basic_linear], size: [64, 32KiB, 1MiB, 48MiB]}
  vary:
    fabric.host.inline_limit: 10
    fabric.host.fetch_latency: 2us
    fabric.host.fetch_rate: 1GB/s
    fabric.host.eager_rate: 1GB/s
    fabric.host.unexpected_rate: 1GB/s
    fabric.host.fragment: 1KiB
    fabric.host.zero_copy_limit: 1KiB
    fabric.host.registration: 1us
    fabric.host.acknowledged: true
    fabric.host.scratch.fault_rate: 2GB/s
    fabric.host.scratch.huge_page: 2MiB
    fabric.host.scratch.small_page_rate: 100MB/s
    fabric.host.scratch.map_limit: 1KiB
    fabric.host.scratch.trim_limit: 1KiB
- command: run
  scenario:
    fabric: {preset: tsubame3, tree: {down: [2], up: [1]}, rail_policy: stripe, gpu: {cache: 4KiB, cache_rate: 100GB/s}}
    job: {operation: allreduce, algorithm: recursive_doubling, size: [16KiB, 4MiB], ranks_per_host: 4, buffers: gpu}
  vary:
    fabric.gpu.launch: 50us
    fabric.gpu.copy_rate: 1GB/s
    fabric.gpu.reduce_rate: 1GB/s
    fabric.gpu.cache: 1MiB
    fabric.gpu.cache_rate: 1GB/s
    fabric.gpu.nvlink.rate: 1GB/s
    fabric.gpu.nvlink.latency: 9us
    fabric.gpu.nvlink.matrix: [[0, 1, 1, 1], [1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0]]
    fabric.gpu.direct.disabled: true
    fabric.gpu.direct.send_limit: 100
    fabric.gpu.direct.recv_limit: 100
    fabric.gpu.direct.read_rate: 1GB/s
    fabric.gpu.staging.latency: 50us
    fabric.gpu.staging.rate: 1GB/s
    fabric.gpu.staging.chunk: 1KiB
    fabric.rail_policy: static
    fabric.rail_window: 16KiB
    fabric.window_overhead: 100us
- command: run
  scenario:
    fabric: {preset: h100, tree: {down: [2], up: [1]}, host: {transport: ipoib}}
    job: {operation: allreduce, algorithm: ompi, ranks_per_host: 4, buffers: gpu, iterations: 2}
  vary: {fabric.gpu.count: 2, fabric.host.ipoib.overhead: 50us, fabric.host.ipoib.rate: 1Gb/s, job.compute: 1ms}
- command: run
  scenario:
    fabric: {preset: h100, tree: {down: [4], up: [1]}}
    job: {operation: allreduce, algorithm: [nccl, nccl_ring, nccl_nvls_tree], size: [1KiB, 4MiB, 1GiB]}
  vary:
    fabric.gpu.nccl.generation: ampere
    fabric.gpu.nccl.ll.latency: 9us
    fabric.gpu.nccl.ll.rate: 1MB/s
    fabric.gpu.nccl.ll.pause: 9us
    fabric.gpu.nccl.ll128.latency: 9us
    fabric.gpu.nccl.ll128.rate: 1GB/s
    fabric.gpu.nccl.ll128.pause: 9us
    fabric.gpu.nccl.simple.latency: 90us
    fabric.gpu.nccl.simple.rate: 1GB/s
    fabric.gpu.nccl.simple.pause: 90us
    fabric.gpu.nccl.proxy: 90us
    fabric.gpu.nccl.post: 90us
    fabric.gpu.nccl.flush: 90us
    fabric.gpu.nvlink.domain: 2
    fabric.gpu.nvlink.multicast_rate: 1GB/s
    fabric.gpu.nvlink.multicast_latency: 90us
    fabric.switch.sharp: true
    job.streams: always
- command: run
  scenario:
    fabric: {preset: h100, tree: {down: [4], up: [1]}, switch: {sharp: true}}
    job: {operation: allreduce, size: 1GiB}
  vary: {fabric.gpu.nccl.sharp_rate: 1GB/s, fabric.gpu.nccl.sharp_latency: 1ms, fabric.gpu.nvlink.multicast: false, job.protocol: ll}
- command: run
  scenario:
    fabric: {preset: h100, tree: {down: [2], up: [1]}}
    job: {operation: alltoallv, ranks: 2, ranks_per_host: 1}
  vary: {job.skew: 1, job.matrix: [[0, 8], [1KiB, 0]]}
- command: run
  scenario:
    fabric: {tree: {down: [2, 2], up: [1, 1]}}
    job:
      steps:
        - {name: a, compute: 1ms}
        - {name: b, operation: shift}
        - {operation: bcast, algorithm: basic_linear, after: a}
        - {operation: flows, flows: [{from: 0, to: 1, size: 1MB}, {from: 0, to: 2, size: 1MB}]}
  vary:
    job.steps.0.compute: 2ms
    job.steps.1.operation: alltoall
    job.steps.1.size: 8
    job.steps.1.offset: 2
    job.steps.1.group.size: 2
    job.steps.1.group.stride: 2
    job.steps.2.algorithm: binomial
    job.steps.2.after: b
    job.steps.3.flows.0.from: 3
    job.steps.3.flows.0.to: 3
    job.steps.3.flows.0.size: 8
  refuse: {job.steps.0.name: c, job.steps.2.root: 4}
- command: run
  scenario:
    fabric: {tree: {down: [4, 2], up: [1, 1]}}
    job: {operation: [flows, io], flows: [{from: 0, to: 4, size: 1MB}, {from: 1, to: 5, size: 1MB}], io: {hosts: 2}}
  vary: {job.flows.0.from: 6, job.flows.0.to: 1, job.flows.0.size: 2MB, job.io.hosts: 1, job.io.placement: spread, job.io.shared: true}
- command: run
  scenario: {fabric: {tree: {down: [4], up: [1]}}, job: {mix: [{operation: allreduce, size: 1KiB}]}}
  vary: {job.mix.0.operation: bcast, job.mix.0.algorithm: ring, job.mix.0.size: 8, job.mix.0.ranks: 2, job.mix.0.weight: 3}
- command: run
  scenario: {fabric: {tree: {down: [4], up: [1]}}, job: {operation: allreduce, size: 64}}
  vary: {job.rules: ring.rules, engine: packet}
- command: run
  scenario: {fabric: {tree: {down: [4], up: [1]}}, job: {operation: allreduce, size: 64, ranks_per_host: 2}}
  vary: {job.ompi_version: 5, fabric.host.memory_rate: 1GB/s}
- command: run
  scenario: {fabric: {preset: edr, tree: {down: [4], up: [1]}}, job: {operation: alltoall, algorithm: linear, size: 4KiB}}
  vary: {fabric.host.nonblocking_eager_limit: 1KiB}
- command: validate allreduce bcast.csv
  scenario: {job: {ranks_per_host: 1}}
  vary: {job.barrier: true}
- command: run
  scenario: {fabric: {tree: {down: [4], up: [1]}}, job: {operation: allreduce, algorithm: ring, size: 12}}
  vary: {job.element: 1}
- command: run
  scenario: {fabric: {tree: {down: [4], up: [1]}}, job: {goal: one.goal}}
  vary: {job.goal: other.goal}

- command: multicast
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 4]}}, job: {hosts: [0, 2-4, 6-9, 11-15]}, multicast: {rule: broadcast-tree, planner: backtracking}}
  vary: {multicast.rule: any-root, multicast.planner: largest_first, multicast.budget: 1, multicast.objective: time}
- command: multicast
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 4]}}, multicast: {rule: table, groups: 6, group_size: 8}}
  vary: {multicast.groups: 2, multicast.group_size: 3, fabric.switch.multicast_groups: 1}
- command: multicast
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 4]}}, multicast: {rule: table, changes: [{join: 0-5}, {join: 8-9}]}}
  vary: {multicast.changes.0.group: 1, multicast.changes.2.leave: 0, multicast.changes.0.join: 0-6}

- command: run
  scenario:
    fabric: {tree: {down: [2, 2], up: [1, 2]}, rails: 2}
    job: {operation: [shift, bcast], algorithm: multicast, offset: 2, size: 100MB}
    failures: [{switch: s2.0, at: 1ms, until: 2.5ms}]
    recovery: {detection: 100us, failover: 5ms, timeout: 300us, retries: 7}
  vary:
    failures.0.at: 2ms
    failures.0.until: 1.05ms
    failures.0.every: 2ms
    failures.0.rate: 1Gb/s
    recovery.detection: 900us
    recovery.recompute: 900us
    recovery.install: 900us
    recovery.failover: 0
    recovery.timeout: 700us
    recovery.retries: 0
    recovery.multicast: repair
- command: run
  scenario:
    fabric: {tree: {down: [4], up: [1]}}
    job: {operation: allreduce, ranks: 3, iterations: 50, compute: 1s}
    failures: [{hosts: 1, at: 30s, until: 35s}]
    recovery: {interval: 10s}
    sweep: [{key: recovery.mode, values: [respawn, logging]}]
  vary:
    failures.0.slowdown: 2
    failures.0.freeze: true
    recovery.mode: shrink
    recovery.notify: 1s
    recovery.respawn: 1s
    recovery.interval: 7s
    recovery.checkpoint: 1s
    recovery.restart: 1s
    recovery.log_rate: 1GB/s
- command: run
  scenario:
    fabric: {tree: {down: [8], up: [1]}}
    job: {operation: barrier, ranks: 4, iterations: 50, compute: 1s}
    failures: [{mtbf: 5s, of: racks, rack_size: 2, repair: 5s}]
    recovery: {mode: respawn}
  vary: {failures.0.mtbf: 50s, failures.0.repair: 20s, failures.0.rack_size: 4}
- command: run
  scenario: {fabric: {tree: {down: [2, 2], up: [1, 2]}}, job: {operation: allreduce, size: 1GB}, failures: [{mtbf: 1ms}]}
  vary: {failures.0.of: links}
- command: run
  scenario: {fabric: {tree: {down: [2, 2], up: [1, 2]}}, job: {operation: allreduce}, failures: [{each: switches}]}
  vary: {failures.0.each: links, failures.0.together: 2}

- command: run
  scenario:
    engine: packet
    fabric: {tree: {down: [4, 2], up: [1, 1], cables: [1, 2]}, link: {latency: 1us}}
    job: {operation: [shift, allreduce], algorithm: in_network, offset: 4, size: 256KiB}
    background: [{operation: incast, size: 256KiB}]
    packet: {loss: [{share: 5%, link: [s1.0, s2.0]}]}
  vary:
    job.lane: 1
    packet.buffer: 5KiB
    packet.combine_latency: 1us
    packet.recovery: selective_repeat
    packet.retries: 0
    packet.timeout: 1ms
    packet.loss.0.share: 10%
    packet.loss.0.link: [h0, s1.0]
    packet.loss.0.cable: 0
- command: run
  scenario:
    engine: packet
    fabric: {tree: {down: [4, 4], up: [1, 1]}, link: {latency: 1us}}
    job: {operation: bcast, algorithm: multicast, hosts: [0, 2-4, 6-9, 11-15], size: 256KiB}
  vary: {packet.hold_links: true, packet.unplanned_multicasts: true}

- command: compare
  scenario:
    fabric: {tree: {down: [4, 2], up: [1, 1]}}
    job: {operation: alltoall}
    variants: [{name: other, set: {seed: 2}}]
    prices: [{switch: 1, port: 1, cable: 1, nic: 1, host: 1}, {rate: 10Gb/s}]
  vary:
    variants.0.name: another
    variants.0.edits: [{add_spines: 1}]
    variants.0.set: {fabric.link.rate: HDR}
    prices.0.switch: 2
    prices.0.port: 2
    prices.0.cable: 2
    prices.0.nic: 2
    prices.0.host: 2
- command: compare
  scenario: {fabric: {tree: {down: [4], up: [1]}}, job: {operation: alltoall}, variants: [{name: other, set: {seed: 2}}], prices: [{rate: SDR, switch: 1}, {switch: 2}]}
  vary: {prices.0.rate: EDR}
- command: capacity
  scenario:
    fabric: {fat_tree: {radix: 8, hosts: 16}, routing: hash}
    job: {operation: permutation}
    trials: 5
    prices: [{switch: 1, cable: 1, nic: 1}]
    capacity: {target: 1s, oversubscription: [1, 3]}
  vary: {capacity.target: 1us, capacity.percentile: 100%, capacity.radix: [16], capacity.oversubscription: [7], capacity.rails: [2], capacity.rate: [HDR]}
- command: capacity
  scenario: {fabric: {fat_tree: {radix: 8, hosts: 16}}, job: {operation: permutation}, prices: [{switch: 1}], capacity: {target: 1ns}}
  vary: {capacity.whole_frontier: false}
- command: capacity
  scenario: {fabric: {fat_tree: {radix: 8, hosts: 16}, rails: 2}, job: {operation: permutation}, prices: [{switch: 1}], capacity: {target: 1s}}
  vary: {capacity.rail_layout: [one_tree], capacity.routing: [adaptive], capacity.oversubscription: [[1, 3]]}
- command: bom
  scenario: {fabric: {tree: {down: [4, 2], up: [1, 1]}}, prices: [{cable: 1, watts: {switch: 1}}]}
  vary:
    cabling: [optical]
    prices.0.fibre: 2
    prices.0.transceiver: 2
    prices.0.watts.switch: 2
    prices.0.watts.port: 2
    prices.0.watts.nic: 2
    prices.0.watts.transceiver: 2
    prices.0.watts.host: 2
- command: run
  scenario: {engine: packet, fabric: {preset: roce100, tree: {down: [8, 2], up: [1, 8]}}, job: {operation: alltoall, algorithm: linear, size: 256KiB}}
  vary: {fabric.nic.queue_pairs: 1, packet.virtual_output_queues: false}

- command: run
  scenario:
    fabric: {tree: {down: [4, 4], up: [1, 2]}}
    job: {operation: allreduce, algorithm: in_network, group: {stride: 4}}
  vary: {fabric.switch.reduction_trees: 1, fabric.switch.streams: 1, fabric.switch.streams_per_port: 1}
- command: run
  scenario:
    fabric: {tree: {down: [8], up: [1]}}
    job: {operation: bcast, algorithm: binomial}
    failures: [{hosts: 1, at: 0s}]
    recovery: {mode: none}
  vary: {recovery.adopt_orphans: true}
- command: run
  scenario:
    fabric: {preset: h100, tree: {down: [2], up: [1]}}
    job:
      training: {model: llama3-8b, sequence: 1024, global_batch: 32, tp: 2, pp: 2}
      stragglers: {ranks: 1, slowdown: 1.5}
  vary:
    fabric.gpu.compute.tflops: 500
    fabric.gpu.compute.memory_rate: 1000GB/s
    fabric.gpu.compute.layer_time: 1ms
    fabric.gpu.compute.efficiency.matmul: 0.5
    fabric.gpu.compute.efficiency.attention: 0.1
    fabric.gpu.compute.efficiency.memory: 0.5
    job.fold: never
    job.jitter: 5%
    job.stragglers.ranks: 9
    job.stragglers.slowdown: 2
    job.training.model: llama2-7b
    job.training.sequence: 2048
    job.training.global_batch: 16
    job.training.micro_batch: 2
    job.training.tp: 4
    job.training.pp: 4
    job.training.virtual_stages: 2
    job.training.cp: 2
    job.training.sequence_parallel: false
    job.training.sharding: none
    job.training.recomputation: full
    job.training.precision: fp8
    job.training.attention: plain
    job.training.gradients: fp32
  refuse: {job.training.dp: 3, job.training.ep: 2, fabric.gpu.compute.memory: 1GB, job.stragglers.count: 1}
- command: run
  scenario:
    fabric: {preset: h100, tree: {down: [2], up: [1]}}
    job: {training: {model: {name: mixtral-8x7b, layers: 2}, sequence: 1024, global_batch: 16, precision: fp8, attention: plain}}
  vary:
    fabric.gpu.compute.fp8_tflops: 1000
    fabric.gpu.compute.efficiency.fp8: 0.5
    fabric.gpu.compute.efficiency.scores: 0.1
    job.training.ep: 8
    job.training.model.layers: 1
    job.training.model.hidden: 2048
    job.training.model.heads: 64
    job.training.model.kv_heads: 4
    job.training.model.ffn: 1024
    job.training.model.gated: false
    job.training.model.vocabulary: 1000
    job.training.model.experts: 4
    job.training.model.top_k: 1
- command: run
  scenario:
    fabric: {tree: {down: [3, 2], up: [1, 1]}}
    job: {chakra: ring, hosts: "0,1,3", trace: {offset: 1, duration: 1us}}
  vary: {job.trace.duration: 2us, job.trace.element: 2}
  refuse: {job.chakra: absent, job.trace.offset: 0, job.trace.groups: ring.rules}
- command: run
  scenario: {fabric: {tree: {down: [4, 4], up: [1, 1]}}, job: {operation: halo2d, ranks: 8}}
  vary: {job.grid: [1, 8], taken.hosts: 0-1, taken.random: 8}
- command: run
  scenario: {fabric: {tree: {down: [8], up: [1]}}, job: {steps: [{operation: halo2d}]}}
  vary: {job.steps.0.grid: [1, 8]}
- command: run
  scenario: {fabric: {preset: edr, fat_tree: {radix: 24, hosts: 160, oversubscription: 2}}, job: {operation: alltoall, algorithm: linear, size: 256KiB, placement: random}}
  vary: {flow.exact: true}
