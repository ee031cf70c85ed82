"""BERTScore (Zhang et al., 2020), without IDF weights or baseline rescaling."""

from collections.abc import Sequence
from functools import cache

import torch
from transformers import AutoModel, AutoTokenizer

from hf_likeability.models.errors import InputError, get_first_line


class BertScorer:
    """Computes BERTScore from one layer of an encoder.

    Args:
        encoder: The encoder's Hub id or directory.
        layer: The index of the hidden state to compare; 0 is the embedding layer.

    Raises:
        InputError: If `encoder` cannot be loaded or `layer` is out of range.
    """

    def __init__(self, encoder: str, layer: int) -> None:
        try:
            self._model = AutoModel.from_pretrained(encoder, trust_remote_code=False)
            self._tokenizer = AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot load --bertscore_encoder {encoder}: {get_first_line(error)}"
            ) from error
        layer_count = self._model.config.num_hidden_layers
        if not 0 <= layer <= layer_count:
            raise InputError(f"--bertscore_layer must be from 0 to {layer_count} for {encoder}")
        self._layer = layer
        # All evaluated models share the same references.
        self._embed_reference = cache(self._embed_tokens)

    def compute_scores(
        self, candidates: Sequence[str], references: Sequence[str]
    ) -> dict[str, float]:
        """Score each candidate against the reference at the same index.

        Args:
            candidates: The generated texts.
            references: One reference text per candidate.

        Returns:
            The mean `precision`, `recall` and `f1`.
        """
        scores = []
        for candidate, reference in zip(candidates, references, strict=True):
            candidate_vectors, candidate_mask = self._embed_tokens(candidate)
            reference_vectors, reference_mask = self._embed_reference(reference)
            similarity = candidate_vectors @ reference_vectors.T
            precision = similarity.amax(1)[candidate_mask].mean()
            recall = similarity.amax(0)[reference_mask].mean()
            f1 = 2 * precision * recall / (precision + recall)
            scores.append(torch.stack([precision, recall, f1]).nan_to_num())
        means = torch.stack(scores).mean(0).tolist()
        return dict(zip(("precision", "recall", "f1"), means, strict=True))

    @torch.inference_mode()
    def _embed_tokens(self, text: str) -> tuple[torch.Tensor, torch.Tensor]:
        """Return each token's unit vector, and a mask that excludes special tokens."""
        inputs = self._tokenizer(
            text,
            truncation=True,
            max_length=min(
                self._tokenizer.model_max_length, self._model.config.max_position_embeddings
            ),
            return_special_tokens_mask=True,
            return_tensors="pt",
        )
        hidden_states = self._model(inputs.input_ids, output_hidden_states=True).hidden_states
        vectors = torch.nn.functional.normalize(hidden_states[self._layer][0].float(), dim=-1)
        return vectors, inputs.special_tokens_mask[0] == 0
