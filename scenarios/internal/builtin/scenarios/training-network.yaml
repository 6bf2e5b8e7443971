# The prices are made up: put in your own.
description: "For capacity: the cheapest network on which 256 H100 GPUs take a step of Llama 3 8B within 1.2 s"
fabric:
  preset: h100
  fat_tree: {radix: 32, hosts: 32}
job:
  training: {model: llama3-8b, global_batch: 256, sharding: fsdp}
prices:
  - {rate: 100Gb/s, switch: 10000, cable: 400, nic: 700}
  - {rate: 200Gb/s, switch: 18000, cable: 700, nic: 1000}
  - {rate: 400Gb/s, switch: 32000, cable: 1500, nic: 1500}
capacity:
  target: 1.2s
  rate: [100Gb/s, 200Gb/s, 400Gb/s]
  rails: [2, 8]
