"""Writes the inputs that every contender reads from the work directory."""

import pickle
from pathlib import Path

import torch
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.speed.runtimes import ENCODER, SEGMENT_LENGTH
from hf_likeability.corpora import load_books

NOVEL_WORDS = 100_000
NOVEL_COUNT = 3
TFIDF_TRAINING_BOOKS = 50


def write_novels(directory: Path) -> None:
    """Write the validation books nearest to `NOVEL_WORDS` words, as `novel-0.txt` and so on."""
    texts = load_books()["validation"]["text"]
    novels = sorted(texts, key=lambda text: abs(len(text.split()) - NOVEL_WORDS))[:NOVEL_COUNT]
    for index, novel in enumerate(novels):
        (directory / f"novel-{index}.txt").write_text(novel, "utf-8")


def write_tfidf_pipeline(directory: Path) -> None:
    """Fit and pickle the scikit-learn peer: ridge regression on words and punctuation marks."""
    books = load_books()["train"][:TFIDF_TRAINING_BOOKS]
    vectorizer = TfidfVectorizer(token_pattern=r"\w+(?:'\w+)*|[^\w\s]", sublinear_tf=True)
    pipeline = make_pipeline(vectorizer, Ridge()).fit(books["text"], books["rating"])
    (directory / "tfidf.pickle").write_bytes(pickle.dumps(pipeline))


def write_onnx_model(directory: Path) -> None:
    """Export stock DistilBERT as `fp32.onnx`, with its tokenizer."""
    AutoTokenizer.from_pretrained(ENCODER).save_pretrained(directory)
    torch.onnx.export(
        AutoModelForSequenceClassification.from_pretrained(ENCODER),
        (torch.ones(1, SEGMENT_LENGTH, dtype=torch.long),),
        directory / "fp32.onnx",
        input_names=["input_ids"],
        dynamic_axes={"input_ids": {0: "batch"}},
        dynamo=False,
    )
