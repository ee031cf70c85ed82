import random
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.report.alignment import align_chapters, split_drafts
from hf_likeability.report.subsampling import GROUP_COUNT, group_passages

VOCABULARY = list(map("".join, product("bdklmnprst", "aeiou", "lmnrst")))


def make_text(seed, paragraph_count=8):
    """Paragraphs of 50 words."""
    generator = random.Random(seed)
    return "\n\n".join(
        " ".join(generator.choices(VOCABULARY, k=50)).capitalize() + "."
        for _ in range(paragraph_count)
    )


def number_chapters(texts):
    return "\n\n".join(f"Chapter {number}\n\n{text}" for number, text in enumerate(texts, 1))


def align(before, after):
    return align_chapters(*split_drafts([number_chapters(before), number_chapters(after)])[:2])


A, B, C, D, E = map(make_text, range(5))
FIRST_HALF, SECOND_HALF = make_text(1, 4), B.removeprefix(make_text(1, 4)).strip()


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([A, B, C], [A, B, C], ["", "", ""]),
        ([A, B, C], [D, A, B, C], ["added", "", "", ""]),
        ([A, B, C, D], [A, C, D], ["", "removed", "", ""]),
        ([A, B, C, D], [D, A, B, C], ["moved", "", "", ""]),
        ([A, B, C, D], [B, C, D, f"{A} More."], ["", "", "", "moved revised"]),
        ([A, B, C], [A, E, C], ["", "removed", "added", ""]),
        ([A, B, C], [A, FIRST_HALF, SECOND_HALF, C], ["", "split", ""]),
        ([A, FIRST_HALF, SECOND_HALF, C], [A, B, C], ["", "merged", ""]),
        ([A, B, C], [A, B, B, C], ["", "", "added", ""]),
        ([A, B, C], [A, B.replace(".", "!", 1), C], ["", "revised", ""]),
    ],
)
def test_changes_are_found_by_content(before, after, expected):
    assert [" ".join(chapter["changes"]) for chapter in align(before, after)] == expected


def test_heavy_revision_is_matched_and_its_words_are_counted():
    words = B.split(" ")
    replaced_count = len(words[3::4])
    words[3::4] = ["new"] * replaced_count
    chapter = align([A, B, C], [D, A, " ".join(words), C])[2]
    assert (chapter["titles_before"], chapter["titles_after"]) == (["Chapter 2"], ["Chapter 3"])
    assert chapter["words_added"] == replaced_count


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ([A, B, C, D], []),
        ([A, B, E, C, D], [(["added"], 400)]),
        ([A, C, D], [(["removed"], -400)]),
        ([D, A, B, C], [(["moved"], 0)]),
        ([E], [(["removed"], -1600), (["added"], 400)]),
    ],
)
def test_texts_without_chapters_are_split_at_their_edits(after, expected):
    *passages, has_chapters = split_drafts(["\n\n".join([A, B, C, D]), "\n\n".join(after)])
    rows = [row for row in align_chapters(*passages) if row["changes"]]
    assert [(row["changes"], row["words_added"] - row["words_removed"]) for row in rows] == expected
    assert not has_chapters


@given(st.lists(st.sampled_from([A, B, C, D, E]), min_size=2, max_size=6))
def test_every_chapter_appears_once(after):
    chapters = align([A, B, C], after)
    for key, count in (("titles_before", 3), ("titles_after", len(after))):
        titles = sorted(title for chapter in chapters for title in chapter[key])
        assert titles == [f"Chapter {number + 1}" for number in range(count)]
    net_change = sum(chapter["words_added"] - chapter["words_removed"] for chapter in chapters)
    assert net_change == 400 * (len(after) - 3)


def test_shared_passages_have_the_same_group():
    before, after = group_passages("\n\n".join([A, B, C]), "\n\n".join([D, C, A, B]))
    assert set(before) < set(after)
    assert {group for _, group in before} == set(range(GROUP_COUNT))
