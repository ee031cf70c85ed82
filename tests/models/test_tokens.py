import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.tokens import hash_ngrams, split_words


def split_to_strings(text, **options):
    words = split_words(text, **options)
    return [text[start:end] for start, end in zip(words.starts, words.ends, strict=True)]


def test_words_in_any_script():
    assert split_to_strings("'Don't,' well-fed Ёж—কিন্তু। 42") == [
        "Don't",
        "well",
        "fed",
        "Ёж",
        "কিন্তু",
        "42",
    ]


def test_punctuation_on_request():
    assert split_to_strings('"No," he', punctuation=True) == ['"', "No", ",", '"', "he"]


def test_distinct_words_ignore_case():
    distinct, ids = split_words("The cat, the CAT").distinct()
    assert len(distinct) == 2
    assert [distinct[index] for index in ids] == ["the", "cat", "the", "cat"]


def test_hashes_never_change_because_saved_models_hold_them():
    assert hash_ngrams(split_words("the ferry").hashes, 2).tolist() == [13917131743884117618]


def test_a_hash_does_not_depend_on_the_offset():
    assert len(set(split_words("extraordinarily " * 9000).hashes)) == 1


def test_ngrams_depend_on_order():
    hashes = split_words("a b a b").hashes
    first, second, third = hash_ngrams(hashes, 2)
    assert first == third != second
    assert len(hash_ngrams(hashes, 9)) == 0


@given(st.text(), st.text())
def test_texts_split_alike_apart_and_together(left, right):
    apart = np.concatenate([split_words(left).hashes, split_words(right).hashes])
    assert split_words(f"{left} {right}").hashes.tolist() == apart.tolist()
