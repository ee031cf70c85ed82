"""The Word2Vec RNN of Maharjan et al. (2017), as Guarro (2022), section 7.3, describes it."""

from collections.abc import Mapping

import numpy as np
import torch
from datasets import Dataset
from scipy.special import expit
from torch.nn import functional
from transformers import PreTrainedConfig, set_seed

from hf_likeability.evaluation.outcomes import Predictions
from hf_likeability.models.calibration import choose_threshold, fit_platt
from hf_likeability.models.configuration_robert import RobertConfig
from hf_likeability.models.modeling_hierarchical import SEGMENTS, Inputs
from hf_likeability.models.modeling_negative_sampling import fit_word_vectors
from hf_likeability.models.modeling_robert import RobertHead
from hf_likeability.models.sentences import sentence_spans
from hf_likeability.models.tokens import split_words
from hf_likeability.tasks.likeability.loss_inputs import get_book_targets
from hf_likeability.tasks.likeability.second_stage.fitting import Examples, fit_network

SENTENCES_PER_CHUNK = 128
EMBEDDING_SIZE, HIDDEN_SIZE = 100, 32


class Word2VecRnn:
    """Trains word vectors on the training books once, and then an LSTM for each `predict` call.

    Args:
        splits: Preprocessed books, by split.
        words: The number of words that Word2Vec reads at the start of each training book.
        epochs: Word2Vec's number of epochs.
    """

    def __init__(self, splits: Mapping[str, Dataset], *, words: int, epochs: int) -> None:
        self.splits = splits
        self.genres = sorted(filter(None, set(splits["train"]["genre"])))
        distinct = (split_words(prose).distinct() for prose in splits["train"]["prose"])
        texts = [[tokens[index] for index in ids[:words].tolist()] for tokens, ids in distinct]
        vocabulary, self.vectors = fit_word_vectors(texts, dimension=EMBEDDING_SIZE, epochs=epochs)
        self.word_ids = {word: index for index, word in enumerate(vocabulary)}
        self._chunks: dict[str, list[list[Inputs]]] = {}

    def predict(self, split: str, *, epochs: int, seed: int) -> Predictions:
        """Train an LSTM for up to `epochs` epochs from `seed`, and predict `split`.

        The validation books select the epoch, the calibration and the threshold.

        Returns:
            The probability and the predicted label of each book of `split`.
        """
        set_seed(seed)
        config = RobertConfig(
            encoder_config=PreTrainedConfig.from_dict({"hidden_size": EMBEDDING_SIZE}),
            head_width=HIDDEN_SIZE,
            genres=self.genres,
            targets=["label", "genre"] if self.genres else ["label"],
        )
        network = RobertHead(config)
        fit_network(
            network,
            self._create_examples("train"),
            self._create_examples("validation"),
            epochs=epochs,
            batch_size=32,
            learning_rate=3e-3,
            device=torch.device("cpu"),
            bf16=False,
        )
        logits = self._compute_logits(network, "validation")
        labels = np.array(self.splits["validation"]["label"])
        slope, intercept = fit_platt(logits, labels)
        threshold = choose_threshold(expit(slope * logits + intercept), labels)
        probabilities = expit(slope * self._compute_logits(network, split) + intercept)
        return Predictions(probabilities, probabilities >= threshold)

    def _get_chunks(self, split: str) -> list[list[Inputs]]:
        if split not in self._chunks:
            books = (
                embed_sentences(p, self.word_ids, self.vectors) for p in self.splits[split]["prose"]
            )
            self._chunks[split] = [
                [{SEGMENTS: chunk} for chunk in rows.split(SENTENCES_PER_CHUNK)] for rows in books
            ]
        return self._chunks[split]

    def _create_examples(self, split: str) -> Examples:
        """Each chunk has its book's targets."""
        books, targets = self._get_chunks(split), get_book_targets(self.splits[split], self.genres)
        counts = torch.tensor([len(chunks) for chunks in books])
        return Examples(
            [chunk for chunks in books for chunk in chunks],
            {name: values.repeat_interleave(counts, 0) for name, values in targets.items()},
        )

    @torch.no_grad()
    def _compute_logits(self, network: RobertHead, split: str) -> np.ndarray:
        books = self._get_chunks(split)
        return np.array([float(network(chunks).logits.mean()) for chunks in books])


def embed_sentences(prose: str, word_ids: Mapping[str, int], vectors: torch.Tensor) -> torch.Tensor:
    """Return one row a sentence of `prose`: the mean `vectors` row of its words in `word_ids`."""
    tokens = split_words(prose)
    words, indices = tokens.distinct()
    ids = np.array([word_ids.get(word, -1) for word in words], dtype=np.int64)[indices]
    starts = [start for start, _ in sentence_spans(prose)]
    offsets = np.searchsorted(tokens.starts[ids >= 0], starts)
    return functional.embedding_bag(
        torch.from_numpy(ids[ids >= 0]), vectors, torch.from_numpy(offsets)
    )
