"""Creates the initial model: from a saved model, from a pretrained encoder, or from scratch."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from torch import nn
from transformers import set_seed

from hf_likeability.corpora import SPLITS
from hf_likeability.loading import load_model
from hf_likeability.models.configuration_fragment import FragmentConfig
from hf_likeability.models.configuration_vocabulary import PAD_ID, SPECIAL_TOKEN_COUNT
from hf_likeability.models.modeling_ulmfit import UlmfitForSequenceClassification
from hf_likeability.models.modeling_vocabulary import VocabularyPreTrainedModel
from hf_likeability.models.processing_fragments import split_fragments
from hf_likeability.models.registry import FRAGMENT_HEADS
from hf_likeability.tasks.fragments.arguments import WORD_VECTORS, FragmentArguments
from hf_likeability.tasks.fragments.data import Fragments
from hf_likeability.tasks.fragments.language_model import train_language_model
from hf_likeability.tasks.fragments.unfreezing import create_segment_dataset, pretrain_model
from hf_likeability.tasks.fragments.vocabularies import fit_vocabulary, initialize_word_vectors
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.encoders import get_max_segment_length, load_encoder
from hf_likeability.training.pretraining import load_pretraining_corpus

ENCODER_BY_LANGUAGE = "by-language"
ENGLISH_ENCODER, MULTILINGUAL_ENCODER = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
# The top layers are specialized for the pretraining objective, and barely improve accuracy.
FROZEN_LAYER_FRACTION = 2 / 3
# With more classes, the output layer would dominate the cost of pretraining embeddings.
MAX_CORPUS_CLASSES = 500


def create_from_saved_model(settings: FragmentArguments, config_fields: Mapping[str, Any]) -> Any:
    """Load `--model_name_or_path`, adapted to a new dataset.

    Args:
        settings: The run's arguments.
        config_fields: The fields of `FragmentConfig` for the new dataset.

    Returns:
        An uncalibrated model, whose output rows for new authors are zeros.
    """
    saved = load_model(settings.model_name_or_path, settings.task)
    task_keys = FragmentConfig().to_dict().keys()
    values = {key: value for key, value in saved.config.to_dict().items() if key not in task_keys}
    if "max_segments" in values:
        values |= {"max_segments": settings.max_segments, "head_dropout": settings.dropout}
    model = type(saved)(type(saved.config)(**values, **config_fields))
    model.tokenizer = saved.tokenizer
    state = saved.state_dict()
    if not model.config.is_regression:
        class_ids = [saved.config.label2id.get(author, -1) for author in model.config.authors]
        head = saved.output[-1] if isinstance(saved.output, nn.Sequential) else saved.output
        for prefix, module in saved.named_modules():
            if module is head or prefix == "word_output":
                for name, rows in module.state_dict(prefix=f"{prefix}.").items():
                    state[name] = torch.cat([rows, torch.zeros_like(rows[:1])])[class_ids]
    model.load_state_dict(state)
    return model.eval()


def create_from_encoder(
    settings: FragmentArguments, config_fields: Mapping[str, Any], train: Fragments
) -> Any:
    """Create a model with the weights of `--encoder`.

    Args:
        settings: The run's arguments. An `encoder` of "by-language" is resolved in place.
        config_fields: The fields of `FragmentConfig`.
        train: The fragments whose language selects the default encoder.

    Returns:
        The model, with its tokenizer and an untrained head.
    """
    if settings.encoder == ENCODER_BY_LANGUAGE:
        settings.encoder = ENGLISH_ENCODER if train.is_english() else MULTILINGUAL_ENCODER
    encoder, tokenizer = load_encoder(settings)
    if settings.head == "frozen":
        layer_count = encoder.config.num_hidden_layers
        encoder.config.num_hidden_layers = math.ceil(FROZEN_LAYER_FRACTION * layer_count)
    length = min(settings.segment_length, get_max_segment_length(encoder, tokenizer))
    model = _create_model(
        settings, **config_fields, encoder_config=encoder.config, segment_length=length
    )
    model.encoder.load_state_dict(encoder.state_dict(), strict=False)
    model.tokenizer = tokenizer
    return model


def create_vocabulary_model(
    context: TrainingContext[FragmentArguments], config_fields: Mapping[str, Any], train: Fragments
) -> VocabularyPreTrainedModel:
    """Create a network with a new vocabulary, and pretrain it as the arguments request.

    Args:
        context: The run.
        config_fields: The fields of `FragmentConfig`.
        train: The training fragments; also the corpus, without `--pretraining_corpus`.

    Returns:
        The network, with an untrained head.
    """
    settings = context.settings
    corpus, text_ids = _load_corpus(context, train)
    vocabulary_texts = [*corpus, *(train.text if settings.pretraining_corpus else ())]
    vocabulary = fit_vocabulary(vocabulary_texts, settings)
    vocabulary_size = SPECIAL_TOKEN_COUNT + len(vocabulary)
    architecture: dict[str, Any] = {
        "tokens": settings.tokens,
        "vocabulary_size": vocabulary_size,
        "embedding_size": settings.embedding_size or vocabulary_size,
        "segment_length": settings.segment_length,
        **({"hidden_size": settings.hidden_size} if settings.head == "ulmfit" else {}),
    }

    def create_network(**fields: Any) -> VocabularyPreTrainedModel:
        set_seed(context.arguments.seed)
        model = _create_model(settings, **fields, **architecture)
        model.keys = torch.tensor(list(vocabulary))
        model.log_chances = torch.tensor(list(vocabulary.values()))
        if not settings.embedding_size:
            model.embedding.weight.data = torch.eye(vocabulary_size)
        model.embedding.weight.data[PAD_ID] = 0
        return model

    model = create_network(**config_fields)
    if settings.embeddings in WORD_VECTORS:
        initialize_word_vectors(model, corpus, context)
    elif settings.embeddings == "classifier":
        class_ids = text_ids % MAX_CORPUS_CLASSES
        classifier = create_network(authors=list(map(str, range(class_ids.max() + 1))))
        dataset = create_segment_dataset(classifier, corpus, class_ids)
        pretrain_model(context, "embeddings", classifier, dataset, settings.segment_length)
        model.embedding.load_state_dict(classifier.embedding.state_dict())
    if isinstance(model, UlmfitForSequenceClassification):
        train_language_model(context, model, corpus, list(train.text))
    return model


def _create_model(settings: FragmentArguments, **fields: Any) -> Any:
    model_class = FRAGMENT_HEADS[settings.head]
    fields |= {"max_segments": settings.max_segments, "head_dropout": settings.dropout}
    return model_class(model_class.config_class(**fields))


def _load_corpus(
    context: TrainingContext[FragmentArguments], train: Fragments
) -> tuple[list[str], np.ndarray]:
    """Return the pretraining fragments, and the index of each one's text."""
    settings = context.settings
    if not settings.pretraining_corpus:
        return list(train.text), np.unique(train.source, return_inverse=True)[1]
    books = load_pretraining_corpus(context, [_join_held_out_works(context)])
    # A word is at least one token, so the token budget covers at most this many fragments a text.
    max_fragments = max(1, settings.pretraining_tokens // (settings.fragment_words * len(books)))
    corpus, text_ids = [], []
    for index, prose in enumerate(books["prose"]):
        fragments = split_fragments(prose, settings.fragment_words, max_fragments)
        corpus += fragments
        text_ids += [index] * len(fragments)
    return corpus, np.array(text_ids)


def _join_held_out_works(context: TrainingContext[FragmentArguments]) -> Dataset:
    """A single fragment is too short to be detected as a near-duplicate of its work."""
    works = defaultdict(list)
    for split in SPLITS[1:]:
        for fragment in context.splits[split]:
            works[fragment["id"]].append(fragment["text"])
    return Dataset.from_dict({"text": ["\n\n".join(texts) for texts in works.values()]})
