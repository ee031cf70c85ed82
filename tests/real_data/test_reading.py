import re
import tarfile
from collections import Counter

import pytest

from hf_likeability.models.prose import extract_prose
from hf_likeability.reading import find_manuscripts, read_manuscript, split_chapters


@pytest.fixture(scope="module")
def gutenberg(data_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("gutenberg")
    with tarfile.open(data_directory / "gutenberg_raw/texts.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory / "raw"


def read_chapters(path):
    book = read_manuscript(path)
    return split_chapters(extract_prose(book.text), book.headings)


def test_every_real_file_is_read(data_directory, gutenberg):
    paths = find_manuscripts([data_directory / "manuscripts", gutenberg])
    assert len(paths) == 39
    for path in paths:
        assert len(read_manuscript(path).text.split()) >= 15, path.name


@pytest.mark.parametrize(
    ("name", "author", "chapters"),
    [
        ("pride_and_prejudice.pdf", "Jane Austen", 61),
        ("wuthering_heights_pg768.epub", "Emily Bronte", 34),
        ("jekyll_hyde_standardebooks.epub", "Robert Louis Stevenson", 10),
        ("call_of_cthulhu_manuscript.odt", "Howard Phillips Lovecraft", 3),
    ],
)
def test_authors_and_chapters(data_directory, name, author, chapters):
    assert read_manuscript(data_directory / "manuscripts" / name).author == author
    assert len(read_chapters(data_directory / "manuscripts" / name)) == chapters


@pytest.mark.parametrize(
    ("name", "chapters"),
    [("11-0.txt", 12), ("84-0.txt", 28), ("219-0.txt", 3), ("345-8.txt", 27), ("pg46.txt", 5)],
)
def test_chapters_in_plain_text(gutenberg, name, chapters):
    assert sum(part.title != "Opening" for part in read_chapters(gutenberg / name)) == chapters


def test_a_typeset_pdf_has_the_words_of_the_plain_text(data_directory, gutenberg):
    def count_story_words(path):
        words = " ".join(re.findall(r"[^\W_]+", read_manuscript(path).text.lower()))
        return Counter(re.findall("alice was beginning.*summer days", words)[0].split())

    typeset, plain = (
        count_story_words(data_directory / "manuscripts/alice30.pdf"),
        count_story_words(gutenberg / "alice30.txt"),
    )
    assert ((typeset - plain) + (plain - typeset)).total() < 0.005 * plain.total()


def test_tracked_changes_are_accepted(data_directory):
    text = read_manuscript(data_directory / "manuscripts/tracked_changes_tiny.docx").text
    assert text.endswith("reviewing\n\nThis text has been inserted, and should be included")
