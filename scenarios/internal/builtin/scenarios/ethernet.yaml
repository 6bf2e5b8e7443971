description: "For compare: InfiniBand beside RoCE v2, on a step of Llama 3 8B, sharded over 256 scattered H100 GPUs"
fabric:
  preset: h100
  fat_tree: {radix: 16, hosts: 32}
  routing: adaptive
job:
  training: {model: llama3-8b, sequence: 2048, global_batch: 256, sharding: fsdp}
  placement: random
variants:
  - {name: RoCE with 1 queue pair, set: {fabric: {network: roce400, routing: ecmp, nic: {queue_pairs: 1}}}}
  - {name: RoCE with 8 queue pairs, set: {fabric: {network: roce400, routing: ecmp}}}
  - {name: RoCE with spraying, set: {fabric: {network: roce400, routing: spray}}}
