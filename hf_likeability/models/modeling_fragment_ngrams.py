"""A linear model over the frequencies of a text's most common words and n-grams."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn
from transformers.utils import can_return_tuple

from .configuration_fragment_ngrams import NgramsConfig
from .features_fragment_ngrams import NGRAM_TYPES, average_fragments, compute_ngram_logits
from .modeling_fragment import FragmentPreTrainedModel
from .modeling_outputs import BookClassifierOutput
from .processing_fragment_ngrams import NgramsProcessor


class NgramsForSequenceClassification(FragmentPreTrainedModel):
    """A linear model over the frequencies of common words, affixes and character n-grams.

    `output` scores each fragment. For authorship, `word_output` scores the word frequencies of the
    whole text, with a weight that increases with the text's length.
    """

    config: NgramsConfig
    processor_class: ClassVar[Any] = NgramsProcessor
    passage_batch_size = 8  # the overhead of a call exceeds the arithmetic of one fragment
    main_input_name = "frequencies"
    keys: torch.Tensor
    means: torch.Tensor
    scales: torch.Tensor
    word_means: torch.Tensor
    word_scales: torch.Tensor

    def __init__(self, config: NgramsConfig) -> None:
        super().__init__(config)
        shape = (len(NGRAM_TYPES), config.keys_a_view)
        self.register_buffer("keys", torch.zeros(shape, dtype=torch.int64))
        self.register_buffer("means", torch.zeros(shape))
        self.register_buffer("scales", torch.ones(shape))
        self.output = nn.Linear(shape[0] * shape[1], config.num_labels)
        if config.word_classifier_weight:
            self.register_buffer("word_means", torch.zeros(config.keys_a_view))
            self.register_buffer("word_scales", torch.ones(config.keys_a_view))
            self.word_output = nn.Linear(config.keys_a_view, config.num_labels, bias=False)
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        """Return the linear layer, whose columns are the n-grams' embeddings."""
        return self.output

    @can_return_tuple
    def forward(
        self,
        frequencies: torch.Tensor,
        word_counts: torch.Tensor,
        labels: torch.Tensor | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> BookClassifierOutput:
        """Score a batch of texts.

        Args:
            frequencies: Of shape `(texts, fragments, n-gram types, keys)`.
            word_counts: Of shape `(texts, fragments)`; 0 for padding.
            labels: Class ids or levels, of shape `(texts,)`.
            output_hidden_states: Whether to return each fragment's feature vector.

        Returns:
            The output. Its `embeddings` are the mean feature vectors.
        """
        logits, features = compute_ngram_logits(self, frequencies, word_counts)
        if output_hidden_states is None:
            output_hidden_states = self.config.output_hidden_states
        return self.build_output(
            logits,
            labels,
            embeddings=average_fragments(features, word_counts),
            hidden_states=(features * (word_counts > 0)[..., None],)
            if output_hidden_states
            else None,
        )

    def apply_layer(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        """Apply a linear layer.

        Args:
            name: "output" or "word_output".
            inputs: Of shape `(..., in_features)`.

        Returns:
            Float32 logits of shape `(..., num_labels)`.
        """
        return self.get_submodule(name)(inputs.to(self.dtype)).float()

    def score_groups(
        self, fragments: Any, groups: Sequence[np.ndarray], fragment_logits: np.ndarray
    ) -> np.ndarray:
        if not self.config.word_classifier_weight:
            return super().score_groups(fragments, groups, fragment_logits)
        return self.score_passages([fragments[index] for index in indices] for indices in groups)
