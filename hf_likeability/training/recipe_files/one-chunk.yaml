# "BERT one randomized chunk" of Guarro (2022), table 7.1, after Khalifa et al.
# The thesis gives no epochs or batch size.
dataset_config: first-1000-sentences
trimming: cusum
encoder: google-bert/bert-base-uncased
selection: sampled
segment_length: 512
max_segments: 1
alpha: 1
rating_weight: 0
attention_dropout: 0.1
learning_rate: 5e-5
num_train_epochs: 3
per_device_train_batch_size: 8
frozen_layers: 0
segments_per_book: 1
segment_sampling: fixed
weight_by_ratings: false
use_length: false
pooling: probabilities
