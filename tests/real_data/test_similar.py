from dataclasses import replace

import numpy as np

import hf_likeability
from benchmarks.similarity.data import load_eltec
from hf_likeability.corpora import load_books
from hf_likeability.models.prose import extract_prose
from hf_likeability.models.tokens import split_words
from hf_likeability.reading import Manuscript, read_manuscript
from hf_likeability.similarity import FACETS
from hf_likeability.similarity.search import prepare_search


def test_benchmark_book_matches_its_index_entry(data_directory, monkeypatch):
    monkeypatch.setenv("HF_LIKEABILITY_DATA", str(data_directory))
    books = load_books()["validation"]
    for book in books.select(range(6)):
        search = prepare_search(Manuscript(book["text"]))
        (entry,) = [entry for entry in search.duplicates if entry.gutenberg_id == book["id"]]
        assert (
            min(entry.embedding.facets[f] @ search.query.embedding.facets[f] for f in FACETS) > 0.99
        )
        for facet in FACETS:
            words = set(split_words(extract_prose(book["text"])).distinct()[0])
            assert set(entry.embedding.keywords[facet]) <= words
    novel = max(books.select(range(20)), key=lambda book: len(book["text"]))
    opening = prepare_search(Manuscript(novel["text"][: len(novel["text"]) // 8]))
    assert novel["id"] in [entry.gutenberg_id for entry in opening.duplicates]


def test_full_words_moves_an_excerpt_toward_its_book(data_directory):
    novel = read_manuscript(data_directory / "manuscripts" / "wuthering_heights_pg768.epub")
    excerpt, book = replace(novel, text=novel.text[:50_000]), prepare_search(novel).query
    without_length, with_length = (
        prepare_search(excerpt, full_words=words).query for words in (None, book.words)
    )
    assert (
        with_length.embedding.combined @ book.embedding.combined
        > without_length.embedding.combined @ book.embedding.combined
    )


def test_german_nearest_neighbor_shares_the_author(data_directory, tmp_path):
    corpus = load_eltec(data_directory)
    for metadata, prose in zip(corpus.metadata, corpus.texts, strict=True):
        (tmp_path / f"{metadata['id']}.txt").write_text(prose[-150_000:], "utf-8")
    vectors = hf_likeability.embed(tmp_path)
    nearest = (vectors @ vectors.T - 2 * np.eye(len(vectors))).argmax(1)
    assert (corpus.get_authors()[nearest] == corpus.get_authors()).mean() > 0.7
