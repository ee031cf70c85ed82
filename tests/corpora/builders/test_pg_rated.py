import hashlib
import json
import lzma

import pytest
from corpora.samples import create_entry, create_story, flatten_splits, serve_files, write_csv

from hf_likeability.corpora import load_books
from hf_likeability.corpora.builders import pg_rated
from hf_likeability.corpora.builders.catalog import CatalogEntry
from hf_likeability.corpora.builders.hashed_splits import assign_hashed_splits, get_hashed_split
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.corpora.builders.ratings import join_ratings
from hf_likeability.corpora.builders.subject_genres import classify_genre
from hf_likeability.models.errors import InputError

CATALOG = [
    CatalogEntry(1, "The Time Machine, Volume 1", "Wells, H. G. (Herbert George)"),
    CatalogEntry(2, "The Time Machine: An Invention", "Wells, H. G. (Herbert George)"),
    CatalogEntry(3, "Time Machine", "Wells, H. G. (Herbert George)"),
    CatalogEntry(4, "Poems", "Brontë, Emily"),
    CatalogEntry(5, "Rover: At Sea", "Lee, Ann"),
]


def join_rows(tmp_path, *rows, header="title,authors,average_rating,ratings_count", **options):
    path = tmp_path / "ratings.csv.xz"
    path.write_bytes(lzma.compress("\n".join([header, *rows]).encode()))
    return {entry.id: rating for entry, rating in join_ratings(path, CATALOG, **options).items()}


def test_dump_is_joined_by_title_and_author(tmp_path, caplog):
    ratings = join_rows(
        tmp_path,
        '"The Time Machine (Classics, #1)",H.G. Wells/Greg Bear,3.9,500',
        "The Time Machine,H. G. Wells,2.0,20",
        "Poems,Anne Bronte,3.0,900",
        "Poems,Emily Bronte,4.1,90",
        "Rover: At Home,Ann Lee,4.0,50",
        "Rover,Ann Lee, Jr.,4.0,50",
    )
    assert ratings == {3: (3.9, 500), 4: (4.1, 90)}
    assert "1 malformed rows: row 7" in caplog.text


def test_table_is_joined_by_id_without_unrated_books(tmp_path):
    rows = ["1,4.5,10", "2,0,0", "4,4.0,9", "5,3.0,", "99,4.0,50"]
    options = {"header": "Gutenberg ID,Stars,num_ratings", "columns": {"rating": "Stars"}}
    assert join_rows(tmp_path, *rows, **options) == {1: (4.5, 10), 5: (3.0, None)}


@pytest.mark.parametrize(
    ("row", "message"),
    [("Poems,Emily Bronte,41,90", "row 2: rating is not from 1"), ("Emma,Austen,4,90", "no row")],
)
def test_invalid_ratings_are_rejected(tmp_path, row, message):
    with pytest.raises(InputError, match=message):
        join_rows(tmp_path, row)


def test_build_downloads_whole_texts_and_drops_benchmark_editions(tiny_benchmark, tmp_path):
    entries = [create_entry(number) for number in (1, *range(10, 30))]
    entries[1] |= {"Title": "The Heights; a Novel", "Authors": "Bronte, Emily"}
    entries[2] |= {"Authors": "Anonymous"}
    entries[5] |= {"Authors": "Bronte, Emily", "Subjects": "Ghost stories"}
    ratings = [{"gutenberg_id": e["Text#"], "rating": 3 + e["Text#"] % 2} for e in entries]
    texts = {n: create_story("benchmark 6" if n == 12 else n) for n in range(12, 30) if n != 13}
    files = {f"/cache/epub/{n}/pg{n}.txt": text.encode() for n, text in texts.items()}
    with serve_files(files) as (url, requests):
        pg_rated.build_from_ratings(
            tmp_path / "out",
            write_csv(tmp_path / "ratings.csv", ratings),
            Mirror(url, wait=0),
            write_csv(tmp_path / "pg.csv", entries),
        )
    assert requests[0] == "/cache/epub/12/pg12.txt"
    books = {
        int(b["id"]): b for b in flatten_splits(load_books(tmp_path / "out", for_training=False))
    }
    assert sorted(books) == list(range(14, 30))
    assert books[14]["genre"] == "Horror"
    for number, book in books.items():
        assert (book["text"], book["full_words"]) == (texts[number], 150)
        assert (book["label"], book["source"]) == (number % 2, "pg-rated")
        assert (book["split"] == "test") == (get_hashed_split(book["author"]) == "test")
    card = (tmp_path / "out/README.md").read_text()
    assert "An edition of a benchmark book: 1, 10\n- Missing from the mirror: 13" in card


def test_name_builds_from_local_copy_with_a_fixed_test_split(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"pg_rated\.py --ratings"):
        load_books("pg-rated")
    common = {"title": "T", "genre": "humour", "subjects": "", "num_ratings": 5, "full_words": 9000}
    books = [
        {
            "id": i,
            "author": f"Lee{i // 2}, A",
            "rating": 3 + i % 2,
            "text": create_story(i),
            **common,
        }
        for i in range(60)
    ]
    (tmp_path / "pg_rated").mkdir()
    content = "\n".join(map(json.dumps, books)).encode()
    (tmp_path / "pg_rated/books.jsonl.xz").write_bytes(lzma.compress(content))
    monkeypatch.setenv("HF_LIKEABILITY_DATA", str(tmp_path))
    loaded = flatten_splits(load_books("pg-rated"))
    assert len(loaded) == 60
    for book in loaded:
        is_held_out = int(hashlib.sha256(book["author"].encode()).hexdigest(), 16) % 5 == 0
        assert (book["split"] == "test") == is_held_out
        assert (book["genre"], book["full_words"]) == ("Humor", 9000)


def test_book_with_a_coauthor_in_test_is_dropped():
    names = [f"Lee{i}" for i in range(30)]
    held_out = next(name for name in names if get_hashed_split(name) == "test")
    pair = next(p for n in names if get_hashed_split(p := f"{n}; {held_out}") == "train")
    assert assign_hashed_splits([held_out, pair]) == ["test", None]


@pytest.mark.parametrize(
    ("subjects", "genre"),
    [
        ("Whaling -- Fiction", "Fiction"),
        ("Short stories; Science fiction", "Science fiction"),
        ("France -- History -- Revolution -- Fiction", "Historical fiction"),
        ("Cooking", "Nonfiction"),
        ("", None),
    ],
)
def test_genre_follows_subject_headings(subjects, genre):
    assert classify_genre(subjects) == genre
