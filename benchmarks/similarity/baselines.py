"""The lib2vec paper's baselines, and Cosine Delta. Each returns one vector a book."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.decomposition import MiniBatchDictionaryLearning
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize, scale
from sklearn.utils.extmath import randomized_svd
from transformers import AutoModel, AutoTokenizer

from hf_likeability.models.modeling_negative_sampling import (
    build_vocabulary,
    fit_embeddings,
    fit_word_vectors,
)
from hf_likeability.models.sentences import sentence_spans
from hf_likeability.models.tokens import split_words
from hf_likeability.similarity.counting import normalize_rows
from hf_likeability.similarity.lib2vec import DIMENSION, EPOCHS, MIN_COUNT
from hf_likeability.similarity.tagging import truncate_words

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENCODER_WORD_DIVISOR = 4  # it reads a quarter of the words that the other baselines read
BAG_OF_WORDS_SIZE = 30_000
DELTA_WORDS = 2000
TOPIC_COUNT = 20
_SIF_SMOOTHING = 1e-3
_BATCH_SIZE = 16

TokenizedTexts = Sequence[list[str]]


def count_words(texts: TokenizedTexts) -> np.ndarray:
    """Return the bag-of-words counts of `texts`."""
    vectorizer = CountVectorizer(analyzer=list, max_features=BAG_OF_WORDS_SIZE, dtype=np.float32)
    return vectorizer.fit_transform(texts).toarray()


def compute_word_frequencies(texts: Sequence[str]) -> csr_array:
    """Return the relative frequency of every word in each of the untokenized `texts`."""
    distinct = (split_words(text).distinct() for text in texts)
    counts = (dict(zip(words, np.bincount(ids).tolist(), strict=True)) for words, ids in distinct)
    return csr_array(normalize(DictVectorizer(dtype=np.float32).fit_transform(counts), "l1"))


def compute_delta_vectors(frequencies: csr_array) -> np.ndarray:
    """Return Cosine Delta's z-scores of the most frequent words in `frequencies`."""
    return scale(
        frequencies[:, np.argsort(-frequencies.sum(0))[:DELTA_WORDS]].toarray().astype(float)
    )


def fit_word2vec(texts: TokenizedTexts, device: str) -> dict[str, Any]:
    """Return the `words` and `vectors` of a CBOW model of `texts`, trained on `device`."""
    words, vectors = fit_word_vectors(
        texts, dimension=DIMENSION, epochs=EPOCHS, min_count=MIN_COUNT, device=device
    )
    return {"words": words, "vectors": vectors.double().numpy().round(4)}


def average_word_vectors(texts: TokenizedTexts, words: list[str], vectors: Any) -> np.ndarray:
    """Return the mean of the `vectors` of the `words` in each of `texts`."""
    return _compute_frequencies(texts, words) @ np.array(vectors)


def compute_p_sif(texts: TokenizedTexts, words: list[str], vectors: Any) -> np.ndarray:
    """P-SIF (Gupta et al., 2020): a SIF average for each sparse topic, less the top component.

    Args:
        texts: Each book's words.
        words: The word vectors' vocabulary.
        vectors: One row for each of `words`.

    Returns:
        One row a book.
    """
    frequencies = _compute_frequencies(texts, words)
    directions = normalize_rows(np.array(vectors, dtype=np.float32))
    topics = MiniBatchDictionaryLearning(
        TOPIC_COUNT,
        alpha=0.1,
        max_iter=2,
        transform_n_nonzero_coefs=TOPIC_COUNT // 2,
        random_state=0,
    ).fit_transform(directions)
    weights = frequencies * (_SIF_SMOOTHING / (_SIF_SMOOTHING + frequencies.mean(0)))
    books = np.hstack([weights @ (directions * topic[:, None]) for topic in topics.T])
    top_component = randomized_svd(books, 1, random_state=0)[2]
    return books - books @ top_component.T @ top_component


def fit_doc2vec(texts: TokenizedTexts, device: str) -> np.ndarray:
    """Return the PV-DM vectors of `texts`, trained in a shuffled order on `device`."""
    order = np.random.default_rng(0).permutation(len(texts))
    words, documents = build_vocabulary([texts[row] for row in order.tolist()], MIN_COUNT)
    _, vectors = fit_embeddings(
        documents,
        vocabulary_size=len(words),
        dimension=DIMENSION,
        epochs=EPOCHS,
        objective="pv-dm",
        device=device,
    )
    return vectors.numpy()[order.argsort()]


@torch.inference_mode()
def encode_sentences(texts: Sequence[str], max_words: int) -> np.ndarray:
    """Embed the opening of each book with `ENCODER`.

    Args:
        texts: The cleaned books.
        max_words: Divided by `ENCODER_WORD_DIVISOR`, the number of words to encode in each book.

    Returns:
        The sum of each book's unit sentence vectors.
    """
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    openings = (truncate_words(text, max_words // ENCODER_WORD_DIVISOR) for text in texts)
    sentences = [
        (text[start:end], row)
        for row, text in enumerate(openings)
        for start, end in sentence_spans(text)
    ]
    sentences.sort(key=lambda sentence: len(sentence[0]))
    vectors = np.zeros((len(texts), model.config.hidden_size))
    for start in range(0, len(sentences), _BATCH_SIZE):
        batch, rows = zip(*sentences[start : start + _BATCH_SIZE], strict=True)
        inputs = tokenizer(list(batch), padding=True, truncation=True, return_tensors="pt")
        states = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        np.add.at(vectors, list(rows), normalize_rows(states.sum(1).numpy()))
    return vectors


def _compute_frequencies(texts: TokenizedTexts, words: list[str]) -> csr_array:
    counts = csr_array(CountVectorizer(analyzer=list, vocabulary=words).transform(texts))
    return csr_array(counts / counts.sum(1).clip(min=1)[:, None])
