import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.reading import split_chapters

BODY = ("It rained on the harbour all day. " * 130).strip()
HEADINGS = [
    ["Chapter 1", "Chapter 2", "Chapter 3"],
    ["Prologue", "Chapter Twenty", "CHAPTER TWENTY-ONE: Home", "Epilogue"],
    ["1. The Sea", "2. The Land", "3. Who Goes There?"],
    ["III", "IV", "V."],
    ["Nineteen", "Twenty", "Twenty-One"],
    ["THE SEA", "THE LAND", "THE AIR"],
]


def make_book(headings):
    return "\n\n".join(f"{heading}\n\n{BODY}" for heading in headings)


def get_titles(prose, headings=()):
    return [chapter.title for chapter in split_chapters(prose, headings)]


@pytest.mark.parametrize("headings", HEADINGS)
def test_headings_are_found_with_or_without_a_contents_list(headings):
    assert get_titles(make_book(headings)) == headings
    assert get_titles("\n\n".join(["Contents", *headings, make_book(headings)])) == headings


@pytest.mark.parametrize("headings", [HEADINGS[0], HEADINGS[2], HEADINGS[3]])
def test_a_preface_after_the_contents_is_not_the_last_chapter(headings):
    assert get_titles("\n\n".join([*headings, BODY, make_book(headings)])) == ["Opening", *headings]


def test_the_files_headings_match_normalised_prose():
    headings = ["Marta's boat", "Going—gone"]
    assert get_titles(make_book(headings), ["Marta’s boat", "Going – gone"]) == headings


def test_a_title_under_the_number_joins_it():
    assert get_titles(make_book(["CHAPTER I.\n\nThe Sea", "CHAPTER II."])) == [
        "CHAPTER I: The Sea",
        "CHAPTER II.",
    ]


def test_chapters_restart_within_parts():
    prose = make_book(["Part One\n\n1", "2", "3", "Part Two\n\n1", "2"])
    assert get_titles(prose) == ["1", "2", "3", "1", "2"]
    assert split_chapters(prose)[3].text.startswith("Part Two")


@pytest.mark.parametrize(
    "lines",
    [
        ["Chapter 4 was dull.", "Part one of the plan failed.", "Book two rooms."],
        ["I Am Here", "One day.", "Two."],
        ["HAMLET", "GHOST"] * 3,
        ["1. Flour\n\n2. Eggs\n\n3. Milk", "7", "12"],
    ],
)
def test_lines_that_only_look_like_headings(lines):
    assert all(title.startswith("Slice ") for title in get_titles(make_book(lines)))


@pytest.mark.parametrize("separator", [" ", "\n\n"])
def test_slices_are_equal(separator):
    slices = split_chapters(separator.join(["It rained on the harbour all day long."] * 500))
    assert [part.title for part in slices] == [f"Slice {n} of 4" for n in (1, 2, 3, 4)]
    assert all(abs(len(part.text.split()) - 1000) <= 10 for part in slices)


@given(st.lists(st.sampled_from([BODY, BODY, "Yes.", "", *HEADINGS[0], *HEADINGS[3], "THE SEA"])))
def test_chapters_cover_the_prose_once_and_in_order(paragraphs):
    prose = "\n\n".join(paragraphs)
    chapters = split_chapters(prose)
    assert [word for chapter in chapters for word in chapter.text.split()] == prose.split()
    assert all(chapter.title and chapter.text.strip() for chapter in chapters)


def test_chapters_are_found_in_a_script_without_spaces():
    headings = [f"第{number}章" for number in "一二三"]
    prose = "\n\n".join(f"{heading}\n\n{'山上有一座老房子。' * 80}" for heading in headings)
    assert [chapter.title for chapter in split_chapters(prose, headings)] == headings


def test_page_numbers_among_titled_headings_are_not_titles():
    names = ["The Sea", "The Land", "The Air"]
    headings = [line for pair in zip(["190", "191", "192"], names, strict=True) for line in pair]
    assert get_titles(make_book(headings), headings) == names
