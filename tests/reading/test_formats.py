"""Properties of every format."""

import random
import subprocess
import sys
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from manuscript_files import FORMATS, plain_text, sample_chapters, write_book

from hf_likeability.models.errors import InputError
from hf_likeability.reading import read_manuscript

MARKED_UP = FORMATS[1:]


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_same_text(tmp_path, suffix):
    chapters = sample_chapters(4, 20)
    book = read_manuscript(write_book(tmp_path / f"book{suffix.upper()}", chapters))
    assert book.text == plain_text(chapters)


@pytest.mark.parametrize("suffix", MARKED_UP)
def test_title_author_and_headings(tmp_path, suffix):
    path = write_book(tmp_path / f"book{suffix}", title="Salt & <Ash>", author="Zoë Example")
    book = read_manuscript(path)
    assert (book.title, book.author) == ("Salt & <Ash>", "Zoë Example")
    assert book.headings == ("Chapter 1", "Chapter 2", "Chapter 3")


@pytest.mark.parametrize("suffix", [".html", ".epub", ".docx", ".odt", ".rtf"])
@given(words=st.lists(st.text("aZé9<>&\\{}'\"“—;", min_size=1, max_size=8), min_size=1))
def test_characters_that_markup_uses_survive(tmp_path_factory, suffix, words):
    text = " ".join(words)
    path = write_book(tmp_path_factory.getbasetemp() / f"marks{suffix}", [("", [text])])
    assert read_manuscript(path).text == text


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_book_without_words_is_an_error(tmp_path, suffix):
    with pytest.raises(InputError, match=r"empty|no text"):
        read_manuscript(write_book(tmp_path / f"book{suffix}", [("", [" "])]))


@pytest.mark.parametrize("suffix", [".epub", ".docx", ".odt", ".rtf", ".pdf"])
def test_half_a_download_is_an_error(tmp_path, suffix):
    path = write_book(tmp_path / f"book{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="damaged"):
        read_manuscript(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_damage_anywhere_gives_text_or_one_line(tmp_path, suffix):
    path = write_book(tmp_path / f"book{suffix}", sample_chapters(2, 1), title="Title")
    intact, generator = path.read_bytes(), random.Random(0)
    for _ in range(150):
        data = bytearray(intact)
        for _ in range(3):
            data[generator.randrange(len(data))] = generator.randrange(256)
        path.write_bytes(data)
        try:
            assert read_manuscript(path).text.strip()
        except InputError as error:
            assert len(str(error).splitlines()) == 1


def test_format_libraries_load_only_when_needed():
    code = "import sys, hf_likeability.reading as r; r.read_manuscript_bytes('a.txt', b'Hi'); "
    code += "print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"lxml", "pypdfium2", "markdown_it", "charset_normalizer", "PIL", "torch"}.isdisjoint(
        loaded
    )


def test_hard_wrapped_lines_pasted_into_a_document_are_joined(tmp_path):
    paragraph = "The tide went out" + " and the boats lay over on the mud" * 8 + "."
    lines = textwrap.wrap(paragraph, 70) * 2
    book = read_manuscript(write_book(tmp_path / "book.docx", [("One", lines)]))
    assert book.text == f"One\n\n{paragraph}\n\n{paragraph}"
