import pytest
from manuscript_files import sample_chapters, write_book

from hf_likeability.cli import text
from hf_likeability.models.errors import InputError
from hf_likeability.reading import find_chapter_files, read_as_one_book, split_chapters


@pytest.mark.parametrize(
    "names",
    [
        ["Prologue", "ch1", "ch2", "ch10", "Epilogue"],
        ["Chapter V", "Chapter IX", "Chapter X"],
        ["Chapter Four", "Chapter Five", "Chapter Twenty-One"],
        ["1 Arrival", "2 Epilogue of a Marriage", "10 Home"],
        ["Part 2/1", "Part 2/10", "Part 10/1"],
    ],
)
def test_files_are_in_natural_order(tmp_path, names):
    expected = [write_book(tmp_path / f"{name}.txt") for name in names]
    assert find_chapter_files(tmp_path) == expected


def test_each_file_is_a_chapter(tmp_path, capsys):
    (_, first), (_, second) = sample_chapters(2)
    write_book(tmp_path / "2_The_Sea.txt", [("", first)])
    write_book(tmp_path / "10.docx", [("The Land", second)], author="Zoë Example")
    book = read_as_one_book(tmp_path)
    assert (book.title, book.author) == (tmp_path.name, "Zoë Example")
    chapters = split_chapters(book.text, book.headings)
    assert [chapter.title for chapter in chapters] == ["2 The Sea", "The Land"]
    text.run([str(tmp_path), "--as-one-book"])
    assert capsys.readouterr().out.split()[:3] == ["2", "The", "Sea"]


def test_an_unreadable_chapter_is_named(tmp_path):
    write_book(tmp_path / "1.txt")
    (tmp_path / "2.docx").write_text("damaged")
    with pytest.raises(InputError, match=r"2\.docx: damaged"):
        read_as_one_book(tmp_path)
