# Hachana and Ivanov (2023), appendix C. Their 500 warm-up steps would exceed a small corpus's run.
extends: complexity
head: fine-tuned
max_fragments: 0
max_segments: 1
num_train_epochs: 3
per_device_train_batch_size: 5
