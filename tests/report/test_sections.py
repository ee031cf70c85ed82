from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.report.sections import split_sections


def make_prose(lengths, opening=0):
    parts = ["word " * opening + "end."] if opening else []
    for number, length in enumerate(lengths, 1):
        parts += [f"Chapter {number}", "word " * length + "end."]
    return "\n\n".join(parts)


def test_each_of_100_chapters_is_a_section():
    titles = [section.title for section in split_sections(make_prose([600] * 100))]
    assert titles == [f"Chapter {number}" for number in range(1, 101)]


def test_short_chapters_are_merged():
    sections = split_sections(make_prose([300, 300, 900, 900, 100]))
    assert [section.title for section in sections] == [
        "Chapter 1 – 2",
        "Chapter 3",
        "Chapter 4 – 5",
    ]


def test_section_count_is_bounded():
    assert 75 <= len(split_sections(make_prose([510] * 400))) <= 150


def test_only_a_short_opening_counts_as_a_preface():
    assert split_sections(make_prose([2000] * 3, opening=400))[0].is_opening
    assert not split_sections(make_prose([2000] * 3, opening=2000))[0].is_opening


@given(st.lists(st.integers(0, 1500), min_size=1, max_size=12), st.integers(0, 800))
def test_sections_contain_every_word_once_and_in_order(lengths, opening):
    prose = make_prose(lengths, opening)
    sections = split_sections(prose)
    texts = [prose[section.start : section.end].split() for section in sections]
    assert [word for text in texts for word in text] == prose.split()
    assert [section.word_count for section in sections] == list(map(len, texts))
    assert all(one.end <= other.start for one, other in pairwise(sections))
    assert not all(section.is_opening for section in sections)
