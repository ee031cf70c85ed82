import numpy as np
import pytest
import topic_books
from hypothesis import given
from hypothesis import strategies as st

import hf_likeability
from hf_likeability.models import modeling_negative_sampling
from hf_likeability.models.errors import InputError
from hf_likeability.reading import read_manuscript
from hf_likeability.similarity import FACETS
from hf_likeability.similarity.counting import normalize_rows
from hf_likeability.similarity.lib2vec import Lib2Vec
from hf_likeability.similarity.library import Indexer
from hf_likeability.similarity.methods import Lib2VecMethod
from hf_likeability.similarity.search import prepare_search
from hf_likeability.similarity.tagging import build_facet_documents, tag_tokens, truncate_words
from hf_likeability.similarity.wordnet import load_descriptors


@pytest.fixture(autouse=True)
def use_fewer_steps(monkeypatch):
    monkeypatch.setattr(modeling_negative_sampling, "SPAN_STRIDE", 16)


@pytest.fixture
def wordnet(tmp_path):
    files = {
        "index.noun": "  1 license\nbuilding n 1 0 1 0 01\ninn n 2 0 2 0 02 03\nfear n 1 0 1 0 03",
        "data.noun": "01 06 n 01 building 0 000 | a\n02 06 n 01 inn 0 001 @ 01 n 0000 | b\n"
        "03 12 n 01 fear 0 000 | c",
        "index.verb": "smell v 1 0 1 0 01",
        "data.verb": "01 39 v 01 smell 0 000 | d",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    return tmp_path


def test_wordnet_assigns_hyponyms_and_lexicographer_files(wordnet):
    assert load_descriptors("en", wordnet) == {
        ("building", "NOUN"): "location",
        ("inn", "NOUN"): "location",
        ("fear", "NOUN"): "atmosphere",
        ("smell", "VERB"): "atmosphere",
    }
    with pytest.raises(InputError, match="does not hold WordNet"):
        load_descriptors("en", wordnet / "missing")


def test_english_tokens_are_assigned_to_facets(wordnet):
    tokens = list(tag_tokens("On Monday she walked slowly to an old inn in London.", "en"))
    assert build_facet_documents(tokens, {}) == {
        "location": ["london"],
        "time": ["monday"],
        "style": ["on", "she", "to", "an", "in"],
        "atmosphere": ["slowly", "old"],
        "plot": ["walked", "slowly"],
        "raw": [token.word for token in tokens],
    }
    assert build_facet_documents(tokens, load_descriptors("en", wordnet))["location"] == [
        "inn",
        "london",
    ]


def test_german_descriptors_replace_date_entities():
    pytest.importorskip("de_core_news_sm")
    tokens = tag_tokens("Am Abend ging sie in einen dunklen Wald bei Berlin.", "de")
    documents = build_facet_documents(tokens, load_descriptors("de", None))
    assert (documents["time"], documents["location"]) == (["abend"], ["wald", "berlin"])


@given(st.text(" \nab", max_size=40), st.integers(1, 9))
def test_truncate_words_returns_a_prefix(text, words):
    assert (
        truncate_words(text, words).split() == text.split()[:words]
        and truncate_words(text, 0) == text
    )


def make_documents(seed, topic, name="nobody"):
    words = [f"{topic}{number}" for number in np.random.default_rng(seed).integers(150, size=1200)]
    return dict.fromkeys(FACETS, ()) | {"raw": words + [name] * 9, "plot": words[:300]}


def test_inferred_book_matches_its_topic_and_rare_words_are_dropped():
    books = [make_documents(seed, topic, f"hero{seed}") for seed, topic in enumerate("abab")]
    model = Lib2Vec.fit(books, min_books=2)
    assert not any(word.startswith("hero") for word in model.words)
    inferred = model.infer(make_documents(9, "b"))
    assert set(np.argsort(normalize_rows(model.book_vectors[:, -1]) @ inferred[-1])[2:]) == {1, 3}
    assert (model.infer(make_documents(9, "b")) == inferred).all()
    assert not inferred[0].any() and not model.book_vectors[:, 0].any()
    with pytest.raises(InputError, match="no word occurs 5 times and in 3 books"):
        Lib2Vec.fit(books, min_books=3)


def test_search_and_embed_reuse_the_cached_model(draft, library, cache, monkeypatch):
    manuscript, indexer = read_manuscript(draft), Indexer(Lib2VecMethod(max_words=200))
    with pytest.raises(InputError, match="--library"):
        prepare_search(manuscript, None, indexer)
    matches = prepare_search(manuscript, library, indexer).find_nearest()
    shared = {match.entry.name: set(match.shared_words) for match in matches}
    assert shared["sea-cheer"] & set(topic_books.TOPICS["sea"].split()) and not shared["city-cheer"]

    options = {"method": "lib2vec", "max_words": 200, "library": library}
    with monkeypatch.context() as patch:
        patch.delattr(Lib2Vec, "fit")
        cached_matches = prepare_search(manuscript, library, indexer).find_nearest()
        assert hf_likeability.embed(draft, combine="concatenate", **options).shape == (1, 1800)
    assert [match.similarity for match in cached_matches] == [match.similarity for match in matches]

    entry_count = len(list(cache.glob("*/*/*")))
    (library / "city-cheer.txt").unlink()
    assert hf_likeability.embed(library, "plot", **options).shape == (3, 300)
    assert len(list(cache.glob("*/*/*"))) == entry_count  # the new model replaced the old one
