# Section 4.4.1: the same network pretrains the embeddings on a corpus.
extends: char-cnn
embeddings: classifier
