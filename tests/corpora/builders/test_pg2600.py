import pytest
from corpora.samples import create_entry, create_story, serve_files, write_csv
from datasets import load_dataset

from hf_likeability.corpora import load_texts
from hf_likeability.corpora.builders import catalog, mirror, pg2600
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.models.errors import InputError


def select_genres(tmp_path, entries):
    write_csv(tmp_path / "pg.csv", entries)
    benchmark = [{"id": "1", "title": "The Heights", "author": "Brontë, Emily"}]
    selected = pg2600.select_books(catalog.read_catalog(tmp_path / "pg.csv"), benchmark)
    return {entry.id: genre for entry, genre in selected.items()}


def test_only_english_literature_by_named_authors_is_selected(tmp_path):
    entries = [
        create_entry(10, Subjects="Short stories; Science fiction"),
        create_entry(11, Subjects="Kings -- Drama"),
        create_entry(12, Language="fr"),
        create_entry(13, Type="Sound"),
        create_entry(14, Subjects="English poetry -- History and criticism"),
        create_entry(15, Subjects="Cooking"),
        create_entry(16, Authors="Various"),
        create_entry(17, Authors="Lee, Ann [Editor]"),
    ]
    assert select_genres(tmp_path, entries) == {10: "Science fiction", 11: "Drama"}


def test_no_edition_of_a_benchmark_book_is_selected(tmp_path):
    entries = [
        create_entry(1, Authors="Bell, Ellis"),
        create_entry(10, Authors="Bronte, Emily, 1818-1848", Title="Collected Works"),
        create_entry(11, Authors="Bell, Ellis"),
        create_entry(12, Title="Heights, Vol. 2 (of 3)"),
        create_entry(13),
    ]
    assert list(select_genres(tmp_path, entries)) == [13]


def test_selection_limits_authors_and_ignores_order(tmp_path, monkeypatch):
    monkeypatch.setitem(pg2600.GENRES, "Fiction", (3, "fiction"))
    titles = ["Emma", "Emma — Volume 2", "Persuasion", "Sanditon"]
    entries = [
        create_entry(10 + i, Authors="Austen, J.", Title=title) for i, title in enumerate(titles)
    ]
    entries += [create_entry(20), create_entry(21)]
    assert list(select_genres(tmp_path, entries[::-1])) == [10, 12, 20]


def test_interrupted_download_resumes_and_reports_missing_books(tiny_benchmark, tmp_path, capsys):
    listing = write_csv(
        tmp_path / "pg.csv", [create_entry(n) for n in (7, 123, 124, 125, 126, 127)]
    )
    files = {
        "/0/7/7.txt": create_story(7).encode(),
        "/1/2/123/123-8.txt": f"The café was closed. {create_story(123)}".encode("latin-1"),
        "/cache/epub/124/pg124.txt": 429,
        "/cache/epub/125/pg125.txt": b"<!DOCTYPE html><p>No such book",
        "/cache/epub/126/pg126.txt": create_story("benchmark 6").encode(),
    }
    output = tmp_path / "out"
    with serve_files(files) as (address, requests):
        with pytest.raises(InputError, match=r"answered 429.*resume"):
            pg2600.build_dataset(output, Mirror(address, wait=0), listing)
        assert requests[-1] == "/cache/epub/124/pg124.txt"
        requests.clear()
        files["/cache/epub/124/pg124.txt"] = create_story(124).encode()
        pg2600.build_dataset(output, Mirror(address, wait=0), listing)
    assert requests[0] == "/cache/epub/124/pg124.txt"
    books = load_dataset(str(output), split="train")
    assert books["id"][:] == ["7", "123", "124"]
    assert books[1]["title"] == "Tale 123: A Romance"
    assert load_texts(str(output))[1]["text"].startswith("The café")
    card = (output / "README.md").read_text()
    assert "This is a rebuild" in card
    assert "Missing from the mirror: 125, 127" in card
    assert "with a benchmark book: 126" in card
    assert "Skipped book 127" in capsys.readouterr().err


def test_requests_are_rate_limited(monkeypatch):
    delays = []
    monkeypatch.setattr(mirror.time, "sleep", delays.append)
    with serve_files({}) as (address, _):
        assert Mirror(address).fetch_book(5) is None
    assert delays == pytest.approx([0, 2, 2, 2], abs=0.5)


def test_robot_policy_violations_are_rejected_by_the_constructor():
    with pytest.raises(InputError, match="for people only"):
        Mirror("https://www.gutenberg.org/")
    with pytest.raises(InputError, match="your own mirror"):
        Mirror(wait=0)


def test_local_directory_works_as_mirror(tmp_path):
    path = tmp_path / "4/42/42-0.txt"
    path.parent.mkdir(parents=True)
    path.touch()
    assert [Mirror(str(tmp_path)).fetch_book(number) for number in (42, 43)] == [path, None]
