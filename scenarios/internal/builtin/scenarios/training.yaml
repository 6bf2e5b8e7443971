description: A step of Llama 3 70B on 512 H100 GPUs, with more and more interleaving of its pipeline
fabric:
  preset: h100
  fat_tree: {radix: 64, hosts: 64}
job:
  training: {model: llama3-70b, global_batch: 512, tp: 8, pp: 4}
sweep:
  - {key: job.training.virtual_stages, values: [1, 2, 5]}
