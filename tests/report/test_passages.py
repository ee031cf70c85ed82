import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from manuscript_files import sample_chapters

from hf_likeability.models.prose import extract_prose
from hf_likeability.report.passages import find_passages, restore_typography
from hf_likeability.report.sections import Section, split_sections

BODY = " ".join(f"The boat went down river number {number} at dawn." for number in range(8))
STANZA = "The moon lay low upon the hill\nAnd all the little winds were still\nWhen she came home"


def get_passages(prose, headings=()):
    return find_passages(
        prose, Section(titles=("A",), start=0, end=len(prose), word_count=1), headings
    )


@pytest.mark.parametrize(
    "front",
    [
        "Jane Roe\n\n12 Mill Lane\n\njane@example.org\n\nabout 5,000 words",
        "Write to me at jane@example.org, or ring 555-0100 on any day that suits.",
        f"Dear Ms Lane,\n\n{'I enclose a story for your magazine. ' * 12}\n\nYours sincerely,",
        "Chapter 3. In which a boat is lost",
        "A marked heading",
        "The Ferry The Flood The Long Way Home " * 12,
    ],
)
def test_only_the_body_is_quoted(front):
    assert get_passages(f"{front}\n\n{BODY}", ["A marked heading"]) == [BODY]


def test_passage_never_starts_in_mid_sentence():
    assert get_passages(f"and so it was. {BODY}\n\n{BODY}") == [BODY]


def test_slices_of_one_long_paragraph_give_whole_sentences():
    prose = " ".join(["Then Old Tom And Young Ann went down to see the sea again."] * 333)
    passages = [text for section in split_sections(prose) for text in find_passages(prose, section)]
    assert passages and all(
        text.startswith("Then") and text.endswith("again.") for text in passages
    )


def test_speech_keeps_its_speaker():
    passages = get_passages("\n\n".join(["NORA.", "I shall not stay in this house tonight."] * 40))
    assert passages and all(
        text.startswith("NORA.") and text.endswith("tonight.") for text in passages
    )


def test_verse_without_stops_is_quoted_in_its_lines():
    source = "\n\n".join([STANZA] * 4)
    (passage,) = get_passages(extract_prose(source))
    assert restore_typography(passage, source) == [STANZA] * 4


def test_quote_has_the_sources_punctuation_without_its_wrapping():
    source = "Before.\r\n\r\n“It’s _not_ far,” she\r\nsaid — “not far . . .” After."
    passage = '"It\'s not far," she said—"not far..."'
    assert restore_typography(passage, source) == ["“It’s not far,” she said — “not far . . .”"]


@given(st.integers(0, 1000), st.sampled_from([50, 72, 10_000]))
def test_every_quote_is_verbatim_and_whole(seed, width):
    ((_, paragraphs),) = sample_chapters(1, 10, seed)
    source = "\n\n".join(textwrap.fill(text, width, break_on_hyphens=False) for text in paragraphs)
    passages = get_passages(extract_prose(source))
    assert passages
    for passage in passages:
        quote = " ".join(" ".join(restore_typography(passage, source)).split())
        assert f". {quote} " in f". {' '.join(paragraphs)} " and quote.endswith(".")
