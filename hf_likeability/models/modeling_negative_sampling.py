"""Word2Vec, fastText and paragraph vectors (PV-DM), trained by negative sampling.

The objectives and defaults are those of Mikolov et al. (2013), Le and Mikolov (2014) and
Bojanowski et al. (2017). Each SGD step updates a batch of short token spans with closed-form
gradients. The tokens of a span share their negative samples, so a step is a few matrix products.
"""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch.nn import functional

# "pv-dm" is CBOW with the document's vector in every context.
type Objective = Literal["cbow", "skipgram", "pv-dm"]

WINDOW = 5
NEGATIVES_PER_TOKEN = 5
SUBSAMPLING_THRESHOLD = 1e-3
LEARNING_RATES = (0.025, 1e-4)  # initial and final
MAX_DOCUMENT_LENGTH = 10_000  # for PV-DM; callers truncate or sample longer documents
MAX_LOGIT = 6  # a larger absolute logit has no gradient
SUBWORD_LENGTHS, SUBWORD_BUCKETS = range(3, 7), 200_000

SPAN_LENGTH = NEGATIVES_PER_SPAN = 16
# A batch sums its gradients, so its size bounds the step that one vector can take.
TRAINING_BATCH_SIZE, INFERENCE_BATCH_SIZE = 64, 16
# A training batch takes spans this far apart, so that few are from the same document.
SPAN_STRIDE = 256
_PADDING = -1


class Batch(NamedTuple):
    """The token spans of one or more SGD steps, with their sampled windows and negatives."""

    token_ids: torch.Tensor  # (spans, WINDOW + SPAN_LENGTH + WINDOW)
    document_ids: torch.Tensor  # (spans, 1)
    window_sizes: torch.Tensor  # (spans, SPAN_LENGTH, 1)
    negative_ids: torch.Tensor  # (spans, NEGATIVES_PER_SPAN)


class _ForwardState(NamedTuple):
    input_ids: torch.Tensor  # (spans, inputs)
    output_ids: torch.Tensor  # (spans, outputs): the targets, then the negatives
    context: torch.Tensor  # (spans, targets, inputs): 1 where the input is in the target's context
    hidden: torch.Tensor  # one row a target, or for skip-gram one row an input
    outputs: torch.Tensor
    weights: torch.Tensor  # of each logit in the loss
    logits: torch.Tensor  # (spans, hidden rows, outputs)


@dataclass(frozen=True)
class Embeddings:
    """The parameters of a model. `counts`, `word_vectors` and `output_vectors` are by token id."""

    counts: torch.Tensor
    word_vectors: torch.Tensor
    output_vectors: torch.Tensor


def build_vocabulary(
    texts: Sequence[Sequence[str]], min_count: int
) -> tuple[list[str], list[np.ndarray]]:
    """Index the frequent words of a corpus.

    Args:
        texts: Each text's words.
        min_count: Words with fewer occurrences are dropped.

    Returns:
        The words, most frequent first, and each text's token ids without the other words.
    """
    counts = Counter(word for text in texts for word in text)
    words = [word for word, count in counts.most_common() if count >= min_count]
    ids = {word: index for index, word in enumerate(words)}
    return words, [np.array([ids[w] for w in text if w in ids], dtype=np.int32) for text in texts]


def fit_word_vectors(
    texts: Sequence[Sequence[str]],
    *,
    dimension: int,
    epochs: int,
    objective: Objective = "cbow",
    subwords: bool = False,
    min_count: int = 5,
    seed: int = 0,
    device: torch.device | str = "cpu",
) -> tuple[list[str], torch.Tensor]:
    """Train Word2Vec or fastText.

    Args:
        texts: Each text's words.
        dimension: The size of each vector.
        epochs: The number of passes over the data.
        objective: "cbow" or "skipgram".
        subwords: Whether to add character n-grams, as fastText does.
        min_count: Words with fewer occurrences are dropped.
        seed: Seeds the initial vectors and all sampling.
        device: The torch device to train on.

    Returns:
        The words that occur `min_count` times or more, and their `(words, dimension)` vectors.
    """
    words, documents = build_vocabulary(texts, min_count)
    embeddings, _ = fit_embeddings(
        documents,
        vocabulary_size=len(words),
        dimension=dimension,
        epochs=epochs,
        objective=objective,
        subword_ids=[_hash_subwords(word) for word in words] if subwords else (),
        seed=seed,
        device=device,
    )
    return words, embeddings.word_vectors


def fit_embeddings(
    documents: Sequence[np.ndarray],
    *,
    vocabulary_size: int,
    dimension: int,
    epochs: int,
    objective: Objective,
    subword_ids: Sequence[list[int]] = (),
    seed: int = 0,
    device: torch.device | str = "cpu",
) -> tuple[Embeddings, torch.Tensor]:
    """Train on `documents` in their order. The same `seed` and `device` give the same result.

    Args:
        documents: Each document's token ids, which are below `vocabulary_size`.
        vocabulary_size: The number of token ids.
        dimension: The size of each vector.
        epochs: The number of passes over the data.
        objective: "cbow", "skipgram" or "pv-dm".
        subword_ids: For fastText, each token's character n-gram buckets.
        seed: Seeds the initial vectors and all sampling.
        device: The torch device to train on.

    Returns:
        The parameters, and a vector for each document if `objective` has them. All are on the CPU.
    """
    rng = np.random.default_rng(seed)
    counts = np.zeros(vocabulary_size, dtype=np.int64)
    for document in documents:
        np.add.at(counts, document, 1)
    document_count = len(documents) if objective == "pv-dm" else 0
    row_count = vocabulary_size + (SUBWORD_BUCKETS if subword_ids else document_count)
    inputs = (rng.random((row_count, dimension), dtype=np.float32) * 2 - 1) / dimension
    model = _Model(
        torch.from_numpy(inputs).to(device),
        torch.zeros(vocabulary_size, dimension, device=device),
        objective,
        subword_ids,
    )
    groups = _iterate_groups(documents, counts, epochs, rng, TRAINING_BATCH_SIZE, SPAN_STRIDE)
    for group, learning_rates in groups:
        columns = (column.to(device).tensor_split(len(learning_rates)) for column in group)
        for batch, learning_rate in zip(map(Batch, *columns), learning_rates, strict=True):
            model.update(batch, learning_rate)
    vectors = model.embed(torch.arange(vocabulary_size + document_count, device=device)).cpu()
    embeddings = Embeddings(
        torch.from_numpy(counts), vectors[:vocabulary_size], model.outputs.cpu()
    )
    return embeddings, vectors[vocabulary_size:]


def infer_document_vector(
    document: np.ndarray, embeddings: Embeddings, *, epochs: int
) -> np.ndarray:
    """Fit a new document's PV-DM vector, on the CPU and with a fixed seed.

    Args:
        document: Token ids. Those that did not occur in training are skipped.
        embeddings: The trained parameters, which are not changed.
        epochs: The number of passes over `document`.

    Returns:
        The vector, which is zero if the document has no known token.
    """
    counts = embeddings.counts.cpu().numpy()
    inputs = functional.pad(embeddings.word_vectors.float().cpu(), (0, 0, 0, 1))
    model = _Model(inputs, embeddings.output_vectors.float().cpu(), "pv-dm")
    documents, rng = [document[counts[document] > 0]], np.random.default_rng(0)
    vector = torch.zeros(inputs.shape[1])
    for group, learning_rates in _iterate_groups(
        documents, counts, epochs, rng, INFERENCE_BATCH_SIZE
    ):
        # The document's row of `inputs` stays zero, so this computes the words' part of the logits.
        state = model.forward(group)
        scales = 1 / state.context.sum(2, keepdim=True).clamp(min=1)
        columns = (state.logits, scales, state.weights, state.outputs)
        batches = (column.tensor_split(len(learning_rates)) for column in columns)
        for rate, logits, scale, weights, outputs in zip(learning_rates, *batches, strict=True):
            errors = model.compute_errors(
                logits.addcmul(scale, (outputs @ vector)[:, None]), weights
            )
            vector.addmv_(outputs.flatten(0, 1).T, errors.sum(1).flatten(), alpha=rate)
    return vector.numpy()


class _Model:
    """`inputs` has a row for each token, then for each document or subword bucket."""

    def __init__(
        self,
        inputs: torch.Tensor,
        outputs: torch.Tensor,
        objective: Objective,
        subword_ids: Sequence[list[int]] = (),
    ) -> None:
        self.inputs, self.outputs, self.objective = inputs, outputs, objective
        device = inputs.device
        columns = torch.arange(-WINDOW, SPAN_LENGTH + WINDOW, device=device)
        self.distances = (columns[WINDOW:-WINDOW, None] - columns).abs()
        self.distances[self.distances == 0] = WINDOW + 1  # a token is not in its own context
        self.labels = torch.tensor([1.0] * SPAN_LENGTH + [0.0] * NEGATIVES_PER_SPAN, device=device)
        bags = [[row, *(len(outputs) + i for i in ids)] for row, ids in enumerate(subword_ids)]
        self.bag_rows = torch.tensor([row for bag in bags for row in bag], device=device)
        self.bag_sizes = torch.tensor([len(bag) for bag in bags], device=device)
        self.bag_starts = self.bag_sizes.cumsum(0) - self.bag_sizes

    def embed(self, ids: torch.Tensor) -> torch.Tensor:
        if not len(self.bag_rows):
            return functional.embedding(ids, self.inputs)
        rows, offsets, _ = self._expand_bags(ids.flatten())
        return functional.embedding_bag(rows, self.inputs, offsets).unflatten(0, ids.shape)

    def forward(self, batch: Batch) -> _ForwardState:
        is_token = batch.token_ids != _PADDING
        input_ids, is_target = batch.token_ids * is_token, is_token[:, WINDOW:-WINDOW, None]
        output_ids = torch.cat([input_ids[:, WINDOW:-WINDOW], batch.negative_ids], 1)
        context = ((self.distances <= batch.window_sizes) & is_token[:, None] & is_target).float()
        if self.objective == "pv-dm":
            input_ids = torch.cat([input_ids, batch.document_ids + len(self.outputs)], 1)
            context = torch.cat([context, is_target], 2)

        hidden, outputs = self.embed(input_ids), functional.embedding(output_ids, self.outputs)
        if self.objective == "skipgram":
            weights = context.mT
        else:
            sizes = context.sum(2, keepdim=True)
            hidden = (context / sizes.clamp(min=1)) @ hidden
            weights = sizes[..., 0].clamp(max=1).diag_embed()
        negative_weights = weights.sum(2, keepdim=True) * (NEGATIVES_PER_TOKEN / NEGATIVES_PER_SPAN)
        weights = torch.cat([weights, negative_weights.expand(-1, -1, NEGATIVES_PER_SPAN)], 2)
        logits = hidden @ outputs.mT
        return _ForwardState(input_ids, output_ids, context, hidden, outputs, weights, logits)

    def compute_errors(self, logits: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """The gradient of the weighted log likelihood with respect to `logits`."""
        return (self.labels - logits.sigmoid()) * weights * (logits.abs() < MAX_LOGIT)

    def update(self, batch: Batch, learning_rate: float) -> None:
        input_ids, output_ids, context, hidden, outputs, weights, logits = self.forward(batch)
        errors = self.compute_errors(logits, weights) * learning_rate
        updates = errors @ outputs
        if self.objective != "skipgram":
            # As in the reference code, every input of a mean gets the mean's whole update.
            updates = context.mT @ updates
        rows, updates = input_ids.flatten(), updates.flatten(0, 1)
        if len(self.bag_rows):
            rows, _, sources = self._expand_bags(rows)
            updates = functional.embedding(sources, updates)
        _add_rows(self.inputs, rows, updates)
        _add_rows(self.outputs, output_ids.flatten(), (errors.mT @ hidden).flatten(0, 1))

    def _expand_bags(self, ids: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The rows of all `ids`, each id's offset into them, and each row's index in `ids`."""
        sizes = self.bag_sizes[ids]
        offsets, sources = sizes.cumsum(0) - sizes, torch.repeat_interleave(sizes)
        positions = torch.arange(len(sources), device=ids.device)
        return (
            self.bag_rows[positions + (self.bag_starts[ids] - offsets)[sources]],
            offsets,
            sources,
        )


def _add_rows(table: torch.Tensor, rows: torch.Tensor, updates: torch.Tensor) -> None:
    # With repeated rows, each of these is deterministic only on its own device.
    if table.is_cuda:
        table.index_put_((rows,), updates, accumulate=True)
    else:
        table.index_add_(0, rows, updates)


def _hash_subwords(word: str) -> list[int]:
    marked = f"<{word}>"
    ngrams = (marked[i : i + n] for n in SUBWORD_LENGTHS for i in range(len(marked) - n + 1))
    return [zlib.crc32(ngram.encode(errors="replace")) % SUBWORD_BUCKETS for ngram in ngrams]


def _iterate_groups(
    documents: Sequence[np.ndarray],
    counts: np.ndarray,
    epochs: int,
    rng: np.random.Generator,
    batch_size: int,
    min_steps: int = 1,
) -> Iterator[tuple[Batch, list[float]]]:
    """Yield concatenated batches, with each batch's linearly decaying learning rate."""
    total_tokens, processed_tokens = epochs * sum(map(len, documents)), 0
    ratios = SUBSAMPLING_THRESHOLD * counts.sum() / counts.clip(min=1)
    keep_probabilities, noise_cdf = np.sqrt(ratios) + ratios, np.cumsum(counts**0.75)
    for _ in range(epochs):
        for spans, token_count in _iterate_spans(documents, keep_probabilities, rng):
            steps = min(max(min_steps, math.ceil(len(spans) / batch_size)), len(spans))
            progress = np.linspace(processed_tokens, processed_tokens + token_count, steps)
            processed_tokens += token_count
            if not steps:
                continue
            spans = spans[np.argsort(np.arange(len(spans)) % steps, kind="stable")]
            # Systematic sampling offsets the variance that sharing the negatives adds.
            quantiles = np.arange(len(spans) * NEGATIVES_PER_SPAN) + rng.random()
            negatives = noise_cdf.searchsorted(quantiles * (noise_cdf[-1] / len(quantiles)))
            columns = (
                spans[:, :-1],
                spans[:, -1:],
                rng.integers(1, WINDOW + 1, (len(spans), SPAN_LENGTH, 1)),
                rng.permutation(negatives).reshape(len(spans), -1),
            )
            rates = np.interp(progress, [0, total_tokens], LEARNING_RATES)
            yield Batch(*map(torch.from_numpy, columns)), rates.tolist()


def _iterate_spans(
    documents: Sequence[np.ndarray], keep_probabilities: np.ndarray, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, int]]:
    """The subsampled spans of consecutive documents, and the token count before subsampling.

    A row holds a span with its context on both sides, and then its document's index.
    """
    group: list[np.ndarray] = []
    span_count = token_count = 0
    for index, document in enumerate(documents):
        tokens = document[rng.random(len(document)) < keep_probabilities[document]]
        padded = np.full(len(tokens) + SPAN_LENGTH + 2 * WINDOW + 1, _PADDING)
        padded[WINDOW : WINDOW + len(tokens)] = tokens
        starts = np.arange(0, len(tokens), SPAN_LENGTH)
        spans = padded[starts[:, None] + np.arange(SPAN_LENGTH + 2 * WINDOW + 1)]
        spans[:, -1] = index
        group.append(spans)
        span_count, token_count = span_count + len(spans), token_count + len(document)
        if span_count >= TRAINING_BATCH_SIZE * SPAN_STRIDE or index == len(documents) - 1:
            yield np.concatenate(group), token_count
            group, span_count, token_count = [], 0, 0
