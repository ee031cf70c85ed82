"""Fits a network's vocabulary and word vectors on a corpus."""

import io
from collections import Counter
from collections.abc import Sequence

import torch

from hf_likeability.models.configuration_vocabulary import UNKNOWN_ID
from hf_likeability.models.import_utils import require_module
from hf_likeability.models.modeling_negative_sampling import fit_word_vectors
from hf_likeability.models.modeling_vocabulary import VocabularyPreTrainedModel
from hf_likeability.models.processing_vocabulary import (
    MAX_SUBWORD_LENGTH,
    hash_token,
    pre_tokenize,
)
from hf_likeability.tasks.fragments.arguments import FragmentArguments
from hf_likeability.training.context import TrainingContext

MIN_TOKEN_COUNT = 3


def fit_vocabulary(texts: Sequence[str], settings: FragmentArguments) -> dict[int, float]:
    """Select a vocabulary.

    Args:
        texts: The corpus.
        settings: Provides `tokens` and `vocabulary_size`.

    Returns:
        Each token's hash, with its log-probability for subwords and 0 otherwise.
    """
    counts = Counter(unit for text in texts for unit in pre_tokenize(text, settings.tokens))
    if settings.tokens == "subwords":
        return _fit_unigram_model(counts, settings.vocabulary_size)
    most_common = counts.most_common(settings.vocabulary_size)
    min_count = min(MIN_TOKEN_COUNT, most_common[0][1])
    return {hash_token(token): 0.0 for token, count in most_common if count >= min_count}


def initialize_word_vectors(
    model: VocabularyPreTrainedModel,
    texts: Sequence[str],
    context: TrainingContext[FragmentArguments],
) -> None:
    """Initialize embeddings with Word2Vec or fastText vectors.

    Args:
        model: The network to update.
        texts: The corpus to train the vectors on.
        context: The run, whose `--embeddings` selects the method.
    """
    settings = context.settings
    method, _, objective = settings.embeddings.partition("-")
    tokens, vectors = fit_word_vectors(
        [pre_tokenize(text, settings.tokens) for text in texts],
        dimension=model.config.embedding_size,
        epochs=settings.pretraining_epochs,
        objective="skipgram" if objective == "skipgram" else "cbow",
        subwords=method == "fasttext",
        min_count=MIN_TOKEN_COUNT,
        seed=context.arguments.seed,
        device=context.arguments.device,
    )
    # Vectors from a small corpus share a dominant mean direction, which hides their differences.
    vectors = vectors - vectors.mean(0)
    vectors /= vectors.std().clamp(min=1e-9)
    token_ids = torch.tensor([ids[0] for ids in map(model.processor.encode_text, tokens)])
    is_known = token_ids != UNKNOWN_ID
    model.embedding.weight.data[token_ids[is_known]] = vectors[is_known]


def _fit_unigram_model(word_counts: Counter[str], vocabulary_size: int) -> dict[int, float]:
    sentencepiece = require_module("sentencepiece", extra="thesis")
    serialized = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=word_counts.elements(),
        model_writer=serialized,
        vocab_size=vocabulary_size,
        hard_vocab_limit=False,
        max_sentencepiece_length=MAX_SUBWORD_LENGTH,
        normalization_rule_name="identity",
        num_threads=1,  # deterministic, so that all ranks and resumed runs agree
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(model_proto=serialized.getvalue())
    return {
        hash_token(model.id_to_piece(token_id)): model.get_score(token_id)
        for token_id in range(len(model))
        if not (model.is_control(token_id) or model.is_unknown(token_id))
    }
