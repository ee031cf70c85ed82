import pytest
import tiny
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.errors import InputError
from hf_likeability.models.processing_segments import (
    Segmenter,
    pack_sentences,
    split_windows,
)

TOKENIZER = tiny.tokenizer()


def tokenize(text):
    return TOKENIZER(text, add_special_tokens=False)["input_ids"]


@given(st.integers(0, 80), st.integers(1, 12), st.data())
def test_windows_overlap_as_requested_and_lose_nothing(count, size, data):
    overlap = data.draw(st.integers(0, size - 1))
    windows = split_windows(list(range(count)), size, overlap)
    new_parts = [window[overlap if index else 0 :] for index, window in enumerate(windows)]
    assert [token for part in new_parts for token in part] == list(range(count))
    assert all(new_parts) and all(len(window) <= size for window in windows)


@given(st.lists(st.integers(1, 20), max_size=20), st.integers(1, 12))
def test_sentences_are_split_only_when_too_long_and_lose_nothing(lengths, size):
    sentences = [[index] * length for index, length in enumerate(lengths)]
    segments = pack_sentences(sentences, size)
    assert [t for part in segments for t in part] == [t for part in sentences for t in part]
    assert all(len(segment) <= size for segment in segments)
    for index, length in enumerate(lengths):
        assert length > size or sum(index in segment for segment in segments) == 1


@pytest.mark.parametrize("method", ["windows", "sentences"])
def test_without_max_segments_every_token_is_read(method):
    prose = tiny.story(words=4500)
    segments = Segmenter(tokenizer=TOKENIZER, method=method, length=32)(prose)
    assert [token for segment in segments.input_ids for token in segment[1:-1]] == tokenize(prose)
    assert {(s[0], s[-1]) for s in segments.input_ids} == {(2, 3)}
    assert segments.words_read == 4500


@pytest.mark.parametrize("method", ["windows", "sentences"])
@pytest.mark.parametrize("words", [140, 4000])
def test_max_segments_takes_the_start_or_spreads_to_the_end(method, words):
    prose = tiny.story(words=words - 40) + " Moon rose moon rose moon rose moon rose." * 5
    options = {"tokenizer": TOKENIZER, "method": method, "length": 32}
    start = Segmenter(**options, max_segments=4, selection="start")(prose)
    spread = Segmenter(**options, max_segments=4)(prose)
    assert start.input_ids == Segmenter(**options)(prose).input_ids[:4]
    assert len(spread.input_ids) == 4
    assert spread.input_ids[0] == start.input_ids[0]
    assert tokenize("moon")[0] in spread.input_ids[-1]
    assert 60 < spread.words_read < 125


@pytest.mark.parametrize("overlap", [30, 32, -1])
def test_an_overlap_that_leaves_no_step_is_rejected(overlap):
    with pytest.raises(InputError, match="overlap"):
        Segmenter(tokenizer=TOKENIZER, length=32, overlap=overlap)
