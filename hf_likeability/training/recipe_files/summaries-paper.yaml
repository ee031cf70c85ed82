# Echano and Mai, section 5.3.2: Trainer's defaults, for the five epochs that their readers preferred.
# They give no length, so this is GPT-2's context length. Mixed precision is chosen to suit the device.
extends: summaries
dataset_config: subset-5000
segment_length: 1024
dropout: 0.1
attention_dropout: 0.1
learning_rate: 5e-5
warmup_steps: 0
weight_decay: 0
num_train_epochs: 5
per_device_train_batch_size: 8
gradient_accumulation_steps: 4
activation_checkpointing: true
eval_strategy: epoch
