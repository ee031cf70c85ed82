import os
import random
import zipfile

import pytest
from manuscript_files import write_book, write_docx, write_zip

from hf_likeability.models.errors import InputError
from hf_likeability.reading import find_manuscripts, limits, read_manuscript

OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"


def create_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()


def test_a_directory_gives_its_books_sorted_without_ignored(tmp_path):
    books = ["a/old.doc", "a/z.PDF", "b.docx", "c.mobi"]
    ignored = ["~$b.docx", ".DS_Store", "._b.docx", "cover.jpg", "__MACOSX/b.docx", ".git/x.txt"]
    create_files(tmp_path, *reversed(books), *ignored)
    assert find_manuscripts([tmp_path]) == [tmp_path / name for name in books]


def test_links_neither_loop_nor_repeat_a_book(tmp_path):
    create_files(tmp_path, "a/book.txt")
    (tmp_path / "a/up").symlink_to(tmp_path)
    (tmp_path / "a/self").symlink_to(tmp_path / "a/self")
    (tmp_path / "copy.txt").symlink_to(tmp_path / "a/book.txt")
    assert find_manuscripts([tmp_path, tmp_path / "a/book.txt"]) == [tmp_path / "a/book.txt"]


def test_named_paths_are_kept_in_order(tmp_path):
    named = [tmp_path / "missing.txt", tmp_path / "cover.jpg"]
    assert find_manuscripts(map(str, named)) == named


def test_a_book_that_is_a_directory_is_not_read_in_fragments(tmp_path):
    create_files(tmp_path, "novel.scriv/Files/content.rtf", "other.epub/one.xhtml")
    project, epub = find_manuscripts([tmp_path])
    with pytest.raises(InputError, match="Compile"):
        read_manuscript(project)
    with pytest.raises(InputError, match="a directory"):
        read_manuscript(epub)


def test_a_directory_without_books_is_an_error(tmp_path):
    create_files(tmp_path, "cover.jpg")
    with pytest.raises(InputError, match="no manuscripts"):
        find_manuscripts([tmp_path])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", None, "no such file"),
        ("a.docx", b"", "empty"),
        ("a.jpg", b"x", "not a supported"),
        ("a.doc", OLD_OFFICE, "save it as .docx"),
        ("a.azw3", b"x", "Calibre"),
        ("a.docx", OLD_OFFICE, "old Word file"),
        ("a.docx", OLD_OFFICE + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.rtf", b"Plain words.", "not an RTF"),
        ("a.txt", random.Random(0).randbytes(5000), "not text"),
        ("a.txt", b"\0\1\2" * 99, "not text"),
        ("a.txt", "“Yes,” I said. ".encode("mac_roman") * 30, "garbled"),
        ("a.txt", "It’s late. ".encode() * 30 + b"caf\xe9", "garbled"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files_name_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_manuscript(tmp_path / name)


@pytest.mark.parametrize("actual", [".pdf", ".rtf", ".epub", ".odt", ".html", ".docx"])
def test_a_misnamed_file_is_told_its_real_format(tmp_path, actual):
    path = write_book(tmp_path / f"book{actual}").rename(tmp_path / "book.txt")
    with pytest.raises(InputError, match=f"it is a {actual} file"):
        read_manuscript(path)


def test_a_pipe_is_rejected_rather_than_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe.txt")
    with pytest.raises(InputError, match="not a regular file"):
        read_manuscript(tmp_path / "pipe.txt")


@pytest.mark.parametrize(("name", "megabytes"), [("a.txt", 30), ("a.html", 100), ("a.pdf", 200)])
def test_a_file_past_the_limit_is_rejected(tmp_path, name, megabytes):
    with (tmp_path / name).open("wb") as file:
        file.truncate(megabytes * limits.MB + 1)
    with pytest.raises(InputError, match=f"limit .* {megabytes} MB"):
        read_manuscript(tmp_path / name)


def test_an_archive_that_unpacks_past_the_limit_is_rejected(tmp_path):
    path = tmp_path / "a.odt"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", "<a/>")
        archive.getinfo("content.xml").file_size = limits.MAX_UNPACKED_BYTES + 1
    with pytest.raises(InputError, match="unpacked text and markup is 100 MB"):
        read_manuscript(path)


def test_an_archive_of_something_else_is_an_error(tmp_path):
    with pytest.raises(InputError, match="misnamed"):
        read_manuscript(write_zip(tmp_path / "a.epub", {"photo.jpg": "x"}))


@pytest.mark.parametrize("definition", ['"expanded"', 'SYSTEM "{}"'])
def test_xml_entities_are_neither_expanded_nor_fetched(tmp_path, definition):
    other = write_book(tmp_path / "other.txt")
    prolog = f"<!DOCTYPE d [<!ENTITY e {definition.format(other.as_uri())}>]>"
    path = write_docx(tmp_path / "a.docx", "<w:p><w:r><w:t>&e;</w:t></w:r></w:p>", prolog=prolog)
    with pytest.raises(InputError, match="entities"):
        read_manuscript(path)
