import re
import textwrap
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.models.errors import InputError
from hf_likeability.models.prose import extract_prose
from hf_likeability.models.trimming import cusum

STORY = [
    "The ferry had not run since the flood, and nobody in the well-kept village below the weir "
    "expected that it would run again before the spring.",
    '"We could walk," said Mara—she always said it—"if you weren\'t so slow..."',
    "They walked. At the café by the bridge a man was folding the chairs, and he did not look up "
    "as they passed him in the first of the rain.",
]
BODY = "\n\n".join(STORY * 3)
FRONT = [
    "Produced by Ann Example and the Online Distributed Proofreading Team at http://www.pgdp.net",
    "[Illustration: The ferry [detail] at dusk]",
    "THE FERRY",
    "by",
    "A. N. AUTHOR",
    "Copyright, 1911, by A. N. Author. All rights reserved.",
    "CONTENTS",
    "I. The flood comes",
    "II. What the miller saw",
    "I. The flood comes",
]
NOTES = [
    "Transcriber's Note:",
    "This etext was produced from _Astounding Stories_ May 1931. Extensive research did not "
    "uncover any evidence that the U.S. copyright on this publication was renewed.",
    "End of Project Gutenberg's The Ferry, by A. N. Author",
]
HEADER = "The Project Gutenberg EBook of The Ferry\n\nTitle: The Ferry\n\n"
START = "*** START OF THIS PROJECT GUTENBERG EBOOK THE\nFERRY ***\n"
END = "\n*** END OF THIS PROJECT GUTENBERG EBOOK THE FERRY ***\n"
LICENCE = (
    "\n\n*** START: FULL LICENSE ***\n\nYou agree to the terms below.\n\n"
    "Project Gutenberg-tm depends on donations.\n\nSubscribe to our newsletter.\n"
)
SMALL_PRINT = (
    "Copyright laws are changing all over the world.\n\n"
    "***START**THE SMALL PRINT!**FOR PUBLIC DOMAIN ETEXTS**START***\nLawyers.\n\n"
    "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*\n\n"
)


@pytest.mark.parametrize(
    "text",
    [
        HEADER + START + BODY + END + LICENCE,
        HEADER + START + BODY,
        BODY + LICENCE,
        SMALL_PRINT + BODY,
        HEADER + START + END + BODY,
        "E-text prepared by Ann Example\n\n" + BODY,
        "Produced by Ann Example\n\n" + BODY,
        BODY.replace("flood,", "flood, [Pg 12]").replace("walked.", "walked.{13}"),
        BODY.replace("\n\n", "\n\n[Illustration: A weir.\n\nSee page 4.]\n\n", 1),
        BODY.replace("\n\n", "\n\n<<THIS ELECTRONIC VERSION IS\nCOPYRIGHT 1993>>\n\n", 1),
        BODY.replace("\n\n", "\n\n" + SMALL_PRINT.split("\n\n", 1)[1], 1),
        BODY + "\n\n+-----+\n| Transcriber's note: |\n| Typos were corrected. |\n+-----+",
    ],
    ids=range(12),
)
def test_boilerplate_is_removed_and_the_body_is_complete(text):
    assert extract_prose(text) == BODY


def test_two_gutenberg_files_in_one_keep_both_bodies():
    assert extract_prose((HEADER + START + BODY + END + LICENCE + "\n") * 2) == f"{BODY}\n\n{BODY}"


def test_a_file_of_nothing_but_boilerplate_is_rejected():
    with pytest.raises(InputError, match="next to nothing"):
        extract_prose(HEADER + START + END + LICENCE)


def test_an_unknown_trimming_is_rejected():
    with pytest.raises(InputError, match="cautious, cusum, none"):
        extract_prose(BODY, "bold")


@pytest.mark.parametrize(
    "opening",
    [
        "Produced by a small mill in Kent, the paper was too good for such a letter.",
        "Project Gutenberg had the book, of course, but she wanted it on paper.",
        "First published in 1920, the novel had ruined him.",
        "Transcriber's note: the witness wept here, and the tape was stopped.",
        "Contents of the drawer: one key, and nothing that it would open.",
        '"John!"\n\n"Yes?"\n\nBy Jove!',
        "the river\n\nslow\n\nby night",
        "LONDON, 1888\n\nChapter One\n\nBy Candlelight",
    ],
)
def test_a_manuscript_loses_nothing(opening):
    assert extract_prose(f"{opening}\n\n{BODY}") == f"{opening}\n\n{BODY}"


def test_front_matter_stays_without_trimming():
    assert extract_prose("\n\n".join(FRONT + STORY), "none") == "\n\n".join(FRONT[2:] + STORY)


@given(
    width=st.integers(25, 400),
    gap=st.sampled_from(["\n", "\n\n", "\n \n\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_wrapping_changes_nothing(width, gap, line_end):
    paragraphs = FRONT + STORY * 3 + NOTES
    if gap != "\n":
        paragraphs = [textwrap.fill(paragraph, width) for paragraph in paragraphs]
    text = gap.join(paragraphs).replace("\n", line_end)
    assert extract_prose(text) == f"I. The flood comes\n\n{BODY}"


@given(st.integers(25, 200))
def test_wrapping_without_blank_lines_keeps_the_words(width):
    text = "\n".join(textwrap.fill(paragraph, width) for paragraph in STORY * 3)
    assert re.findall(r"\w+", extract_prose(text)) == re.findall(r"\w+", BODY)


@pytest.mark.parametrize(
    ("plain", "saved"),
    [
        ("The ferry", "\ufeffThe\u00a0fer\u00adry"),
        ('"We could walk,"', "“We _could_ **walk**,”"),
        ("'", "’"),
        ("—", "--"),
        ("—", " – "),
        ("—", " - "),
        ("...", "…"),
        ("...", " . . ."),
        ("fl", "ﬂ"),
        ("é", unicodedata.normalize("NFD", "é")),
        ("\n\n", "\n\n   *  *  *\n\n"),
    ],
)
def test_typography_changes_nothing(plain, saved):
    assert extract_prose(BODY.replace(plain, saved)) == BODY


def test_other_scripts_keep_their_marks_and_joiners():
    text = "র\u200d্যাব এসেছিল।\n\nМой ёж до\u0301ма."
    assert extract_prose(text) == text


@given(st.lists(st.sampled_from([*STORY, *FRONT, *"\n\n -–—._*\"'", "\n\n", "word"]), max_size=30))
def test_extraction_is_idempotent(chunks):
    prose = extract_prose(f"{BODY}\n\n" + "".join(chunks))
    assert extract_prose(prose) == prose


@pytest.mark.parametrize(
    "unit", ["word ", " ", "\n", "[", "[Illustration: a ", "*", ". ", "- ", "CONTENTS\n\n", "A\n\n"]
)
def test_degenerate_input_does_not_grow(unit):
    text = unit * (100_000 // len(unit))
    assert len(extract_prose(text)) <= len(text)


def test_cusum_finds_the_change_in_line_length():
    front = "THE FERRY\n\nA tale\n\nfor winter\n\n"
    text = front + textwrap.fill(" ".join(STORY * 20), 70)
    change = cusum(text)
    assert (change.line, change.offset) == (6, len(front))
    assert change.curve[0] == 0 > change.curve[6] == change.curve.min()
    assert extract_prose(text, "cusum").startswith("The ferry had not run")


@pytest.mark.parametrize(
    "opening",
    [
        "Gone.\n\nBy Christmas.\n\nThat was what they said.",
        "500 words.\n\nThat was all the editor wanted.",
        "1914-1918\n\nThose were the years.",
        "Produced by a ghost, the ebook appeared at three in the morning.",
        "She woke.\n\nThe Project Gutenberg ebook of Dracula was the only thing on her phone.",
        "She woke.\n\nTranscriber's note: the tape ends here. I have kept her spelling.",
    ],
)
def test_a_story_that_resembles_boilerplate_loses_nothing(opening):
    story = f"{opening}\n\nThe river rose in the night, and nobody in the house heard it."
    assert extract_prose(story) == story


def test_a_standard_manuscripts_title_page_is_removed():
    page = "Jane Doe\tabout 80,000 words\n\n12 Elm Street\n\nPhone: 555-0100 | jane@example.com"
    story = "Chapter One\n\nThe river rose in the night, and nobody in the house heard it."
    assert extract_prose(f"{page}\n\nTHE FERRY\n\na novel\n\nby Jane Doe\n\n{story}") == story
