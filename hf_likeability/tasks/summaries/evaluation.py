"""Evaluation of several summary generators on the same held-out summaries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import chain, pairwise
from statistics import fmean
from typing import Any

import torch
from datasets import Dataset
from torch.nn.functional import cross_entropy
from tqdm.auto import tqdm

from hf_likeability.corpora.builders.cmu import sample_summaries
from hf_likeability.corpora.normalization import split_folded_words
from hf_likeability.tasks.summaries.bertscore import BertScorer
from hf_likeability.tasks.summaries.card import REAL_ROW
from hf_likeability.tasks.summaries.decoding import DecodingConfig
from hf_likeability.tasks.summaries.generator import EncodedSummary, SummaryGenerator
from hf_likeability.tasks.summaries.genre_classifier import GenreClassifier
from hf_likeability.tasks.summaries.prompt import drop_incomplete_sentence

# References are truncated to about the length of a generated summary.
MAX_REFERENCE_WORDS = 100


class SummaryEvaluator:
    """Computes perplexity and generation metrics on one split.

    Args:
        summaries: The split, with the columns `genre` and `text`.
        classifier: Measures genre adherence.
        scorer: Measures BERTScore, if provided.
        perplexity_count: The number of summaries to compute perplexity on.
        generations_per_genre: The maximum number of summaries to generate per genre.
        max_length: The number of tokens of each prompted summary that perplexity covers.
    """

    def __init__(
        self,
        summaries: Dataset,
        classifier: GenreClassifier,
        scorer: BertScorer | None = None,
        *,
        perplexity_count: int,
        generations_per_genre: int,
        max_length: int,
    ) -> None:
        shuffled = sample_summaries(summaries, len(summaries))[:]
        self._genres = shuffled["genre"][:perplexity_count]
        self._texts = shuffled["text"][:perplexity_count]
        self._real_summaries = classifier.group_by_genre(
            shuffled["genre"], map(_truncate_reference, shuffled["text"])
        )
        self._references = {
            genre: texts[:generations_per_genre] for genre, texts in self._real_summaries.items()
        }
        self._classifier, self._scorer, self._max_length = classifier, scorer, max_length

    def evaluate_generators(
        self, generators: Mapping[str, SummaryGenerator], seed: int
    ) -> tuple[dict[str, Any], list[dict[str, str]]]:
        """Evaluate each generator with the default decoding.

        Args:
            generators: The generators, by row name.
            seed: The sampling seed.

        Returns:
            The split's entry in `evaluation.json`, and the generated summaries.
        """
        decoding, rows, predictions = DecodingConfig(), {}, []
        for name, generator in generators.items():
            generated = self.generate_summaries(generator, decoding, seed)
            perplexity = self.compute_perplexity(generator)
            rows[name] = {"perplexity": perplexity, **self.compute_metrics(generated)}
            predictions += [
                {"by": name, "genre": genre, "summary": text}
                for genre, texts in generated.items()
                for text in texts
            ]
        protocol = {
            "read": len(self._texts),
            "length": self._max_length,
            "written": sum(map(len, self._references.values())),
            "judged_real": sum(map(len, self._real_summaries.values())),
            "genres": self._classifier.genres,
            "decoding": asdict(decoding),
            "rows": rows | {REAL_ROW: self.compute_reference_metrics()},
        }
        return protocol, predictions

    def compute_perplexity(self, generator: SummaryGenerator) -> dict[str, float]:
        """Compute perplexity on this split's sample.

        Args:
            generator: The model to evaluate.

        Returns:
            The result of the module's `compute_perplexity`.
        """
        encoded = generator.encode_summaries(self._genres, self._texts, self._max_length)
        return compute_perplexity(generator.model, encoded)

    def generate_summaries(
        self, generator: SummaryGenerator, decoding: DecodingConfig, seed: int
    ) -> dict[str, list[str]]:
        """Generate one summary per reference summary.

        Args:
            generator: The model to evaluate.
            decoding: The sampling or beam search parameters.
            seed: The first genre's sampling seed; it is incremented for each genre.

        Returns:
            The summaries, by genre.
        """
        genres = tqdm(self._references, "Generating", leave=False, unit="genre", disable=None)
        return {
            genre: generator.generate_summaries(
                [genre], len(self._references[genre]), decoding, seed + index
            )
            for index, genre in enumerate(genres)
        }

    def compute_metrics(self, generated: Mapping[str, Sequence[str]]) -> dict[str, Any]:
        """Score generated summaries.

        Args:
            generated: The result of `generate_summaries`.

        Returns:
            `adherence`, `bertscore` and the keys of `compute_repetition`; empty without summaries.
        """
        texts = list(chain(*generated.values()))
        if not texts:
            return {}
        references = list(chain(*self._references.values()))
        return {
            "adherence": self._classifier.compute_adherence(generated),
            "bertscore": self._scorer and self._scorer.compute_scores(texts, references),
            **compute_repetition(texts),
        }

    def compute_reference_metrics(self) -> dict[str, Any]:
        """Return the metrics of real summaries, each scored against another book's summary."""
        rotated = {genre: [*texts[1:], texts[0]] for genre, texts in self._references.items()}
        adherence = self._classifier.compute_adherence(self._real_summaries)
        return self.compute_metrics(rotated) | {"adherence": adherence}


@torch.inference_mode()
def compute_perplexity(model: Any, summaries: Sequence[EncodedSummary]) -> dict[str, float]:
    """Compute perplexity with one forward pass per summary, so that no padding is counted.

    Args:
        model: A causal language model.
        summaries: The tokenized prompts and summaries.

    Returns:
        The perplexity without prompt tokens (`summary`) and with them (`with_prompt`), and the
        number of `summary_tokens`.
    """
    summary_losses, all_losses = [], []
    for summary in summaries:
        input_ids = torch.tensor(summary.input_ids, device=model.device)
        logits = model(input_ids=input_ids[None, :-1], use_cache=False).logits[0]
        losses = cross_entropy(logits.float(), input_ids[1:], reduction="none").tolist()
        summary_losses += losses[summary.prompt_length - 1 :]
        all_losses += losses
    return {
        "summary": math.exp(fmean(summary_losses)),
        "with_prompt": math.exp(fmean(all_losses)),
        "summary_tokens": len(summary_losses),
    }


def compute_repetition(texts: Sequence[str]) -> dict[str, float]:
    """Measure how repetitive `texts` are.

    Args:
        texts: At least one summary.

    Returns:
        The mean number of `words`, the mean fraction of word bigrams that repeat within a text
        (`repeated_pairs`), and the fraction that are distinct over all texts (`distinct_pairs`).
    """
    word_lists = list(map(split_folded_words, texts))
    bigram_lists = [list(pairwise(words)) for words in word_lists]
    return {
        "words": fmean(map(len, word_lists)),
        "repeated_pairs": fmean(
            1 - len(set(bigrams)) / len(bigrams) if bigrams else 0 for bigrams in bigram_lists
        ),
        "distinct_pairs": len(set(chain(*bigram_lists))) / max(1, sum(map(len, bigram_lists))),
    }


def _truncate_reference(text: str) -> str:
    prefix = " ".join(text.split()[:MAX_REFERENCE_WORDS])
    return drop_incomplete_sentence(prefix) or prefix
