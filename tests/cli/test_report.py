import pytest
from manuscript_files import write_book

from hf_likeability.cli import main
from hf_likeability.reading import find_manuscripts


@pytest.fixture(autouse=True)
def change_directory(book_directory, monkeypatch):
    monkeypatch.chdir(book_directory)
    write_book(book_directory / "book.html", title="The Ferry")


def read_files(directory):
    return {path: path.read_bytes() for path in directory.iterdir() if path.is_file()}


def test_report_replaces_an_earlier_report(book_directory):
    assert main(["report", "book.html", "--output", "report.html"]) == 0
    assert "<h1>The Ferry</h1>" in (book_directory / "report.html").read_text("utf-8")
    assert main(["report", "book.html", "--output", "report.html", "--genre", "poetry"]) == 0
    assert "Poetry, as given" in (book_directory / "report.html").read_text("utf-8")
    assert book_directory / "report.html" not in find_manuscripts([book_directory])


def test_report_reads_a_directory_as_one_book(book_directory):
    assert main(["report", str(book_directory), "--as-one-book", "--output", "report.html"]) == 0
    assert "<h1>books</h1>" in (book_directory / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("book.html", "is an input"),
        ("link.html", "is an input"),
        ("other.html", "is not an earlier report"),
        ("directory.html", "it is a directory"),
        ("report.pdf", "must end in .html"),
        ("missing/report.html", "its directory does not exist"),
    ],
)
def test_no_other_file_is_overwritten(book_directory, capsys, output, message):
    (book_directory / "link.html").symlink_to("book.html")
    (book_directory / "directory.html").mkdir()
    write_book(book_directory / "other.html")
    expected = read_files(book_directory)
    assert main(["report", "book.html", "--output", output]) == 1
    assert message in capsys.readouterr().err
    assert read_files(book_directory) == expected


def test_bad_manuscript_is_named_and_no_page_is_written(book_directory, capsys):
    (book_directory / "note.txt").write_text("Only a line.")
    assert main(["report", "note.txt", "--output", "report.html"]) == 1
    assert "error: note.txt: too short" in capsys.readouterr().err
    assert not (book_directory / "report.html").exists()
