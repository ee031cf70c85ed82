# Echano and Mai's baseline, section 5.3.1. It reads GPT-2's tokens in place of words, and
# summaries from their start: a batch has about the tokens of their 124 sequences of 50.
extends: summaries
head: lstm
dataset_config: subset-5000
dropout: 0.5
learning_rate: 1.25e-4
num_train_epochs: 18
per_device_train_batch_size: 30
gradient_accumulation_steps: 1
warmup_steps: 0
eval_strategy: epoch
metric_for_best_model: loss
lr_scheduler_type: reduce_lr_on_plateau
lr_scheduler_kwargs: '{"factor": 0.5, "patience": 0}'
