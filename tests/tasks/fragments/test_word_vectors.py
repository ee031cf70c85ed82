import random
from itertools import product

import pytest
import torch
from transformers import TrainingArguments

from hf_likeability.tasks.fragments.arguments import WORD_VECTORS, FragmentArguments
from hf_likeability.tasks.fragments.data import Fragments
from hf_likeability.tasks.fragments.initialization import create_vocabulary_model
from hf_likeability.training.context import TrainingContext

# Words co-occur only within a topic. Each prefix occurs in both, so spelling does not predict it.
PREFIXES = ["harbour", "kitchen", "meadow", "violin", "pumpkin", "wizard"]
TOPICS = [
    [prefix + suffix for prefix, suffix in zip(PREFIXES, s, strict=True)]
    for s in ("abcdef", "uvwxyz")
]


def create_initial_vectors(tmp_path, embeddings, epochs=2):
    """Return the unit-norm embeddings that a new CNN-LSTM has for the words of each topic."""
    rng = random.Random(0)
    texts = [" ".join(rng.choices(topic, k=100)) for _, topic in product(range(150), TOPICS)]
    indices = torch.arange(len(texts)).numpy()
    settings = FragmentArguments(
        head="cnn-lstm", embeddings=embeddings, embedding_size=16, pretraining_epochs=epochs
    )
    context = TrainingContext(settings=settings, arguments=TrainingArguments(tmp_path), splits={})
    train = Fragments(indices, indices, indices, indices, texts)
    model = create_vocabulary_model(context, {"authors": ["a", "b"]}, train)
    token_ids = [model.processor.encode_text(" ".join(topic)) for topic in TOPICS]
    return torch.nn.functional.normalize(model.embedding(torch.tensor(token_ids)).detach(), dim=-1)


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    directory = tmp_path_factory.mktemp("vectors")
    return {name: create_initial_vectors(directory, name) for name in ("untrained", *WORD_VECTORS)}


@pytest.mark.parametrize("embeddings", ["untrained", *WORD_VECTORS])
def test_only_pretrained_embeddings_cluster_co_occurring_words(vectors, embeddings):
    first, second = vectors[embeddings]
    margin = (first @ first.T).min() - (first @ second.T).max()
    assert (margin > 0.5) == (embeddings != "untrained")


def test_each_method_gives_different_vectors(vectors):
    assert len({tuple(table.flatten().tolist()) for table in vectors.values()}) == len(vectors)
