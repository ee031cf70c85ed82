# The first stage of Guarro (2022), sections 7.4.7 and 7.5. It gives no batch size.
# In-domain pretraining runs when --pretraining_corpus names a build of pg-2600.
dataset_config: first-1000-sentences
trimming: cusum
masking: en_core_web_sm
pretrain_within_task: true
segment_length: 512
overlap: 25
max_segments: 30
selection: start
sampler: books
alpha: 0.5928
rating_weight: 0
dropout: 0.3877
attention_dropout: 0.2436
learning_rate: 3.969e-5
num_train_epochs: 1
per_device_train_batch_size: 8
encoder: distilbert/distilbert-base-uncased
frozen_layers: 0
segments_per_book: 1
segment_sampling: fixed
weight_by_ratings: false
use_length: false
pooling: probabilities
