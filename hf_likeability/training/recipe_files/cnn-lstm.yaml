# Khatun et al. (2020), section 4.5.1. --embeddings chooses among its four types of word vector.
extends: authorship
head: cnn-lstm
tokens: words
embeddings: fasttext-skipgram
segment_length: 750
max_segments: 1
dropout: 0.5
learning_rate: 1e-3
weight_decay: 0
num_train_epochs: 10
per_device_train_batch_size: 32
