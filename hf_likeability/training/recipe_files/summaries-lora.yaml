# For a CPU: twice the throughput, and a learning rate that suits a short run.
extends: summaries
lora_rank: 16
learning_rate: 1e-3
