from concurrent.futures import ThreadPoolExecutor

import pytest
from corpora.samples import flatten_splits, serve_files
from datasets import load_dataset

from hf_likeability.corpora import load_books
from hf_likeability.corpora.builders import downloads, goodreads, goodreads_archive
from hf_likeability.corpora.storage import BOOK_FEATURES
from hf_likeability.models.errors import InputError


def test_build_loads_with_class_labels_and_both_configs(archive, tmp_path):
    goodreads.build_dataset(tmp_path, archive)
    books = load_dataset(str(tmp_path))
    assert books.num_rows == {"train": 2, "validation": 2, "test": 2}
    features = books["train"].features
    assert list(features) == list(BOOK_FEATURES)
    assert features["label"].names == ["not liked", "liked"]
    first, second = books["train"]
    assert features["genre"].int2str(first["genre"]) == "Science fiction"
    assert (first["id"], first["title"], first["author"]) == ("1", "Heights", "Brontë, Emily")
    assert (first["label"], first["rating"], first["num_ratings"]) == (0, 3.25, 10)
    assert (second["title"], second["author"]) == ("Stand by Me", None)
    assert all(book["text"].startswith("The café was “closed”.") for book in flatten_splits(books))

    cut = load_dataset(str(tmp_path), "first-1000-sentences")["train"]
    assert cut[0]["text"].startswith("The café")
    assert cut[1]["text"] == second["text"][:60]


def test_an_earlier_build_is_replaced_but_other_files_are_not(upstream, tmp_path):
    goodreads.build_dataset(tmp_path, upstream)
    goodreads.build_dataset(tmp_path, upstream / "data")
    (tmp_path / "default" / "mine.parquet").write_text("mine")
    with pytest.raises(InputError, match=r"other files, such as default.mine\.parquet"):
        goodreads.build_dataset(tmp_path, upstream)


def test_unrelated_readme_is_not_overwritten(upstream, tmp_path):
    (tmp_path / "README.md").write_text("My notes")
    with pytest.raises(InputError, match="other files"):
        goodreads.build_dataset(tmp_path, upstream)
    assert (tmp_path / "README.md").read_text() == "My notes"


def test_failed_build_keeps_previous_build(upstream, tmp_path, monkeypatch):
    goodreads.build_dataset(tmp_path, upstream)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    monkeypatch.setitem(goodreads.CONFIGS, goodreads.CUT_CONFIG, "absent")
    with pytest.raises(InputError, match="lacks absent/"):
        goodreads.build_dataset(tmp_path, upstream)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_invalid_sources_are_rejected(archive, tmp_path):
    half = tmp_path / "half.tar.gz"
    half.write_bytes(archive.read_bytes()[:3000])
    for source, message in [(half, "corrupt"), (tmp_path, "not the bench"), ("typo", "no such")]:
        with pytest.raises(InputError, match=message):
            goodreads.build_dataset(tmp_path / "out", source)
    assert half.exists()


def test_only_complete_downloads_are_cached(archive, tmp_path, monkeypatch):
    content = archive.read_bytes()
    files = {}
    monkeypatch.setattr(downloads, "is_offline_mode", lambda: False)
    with serve_files(files) as (address, requests):
        monkeypatch.setattr(goodreads, "UPSTREAM", f"{address}/archive/6f37b2a.tar.gz")
        failures = {
            503: "answered 503.*HF_LIKEABILITY_DATA",
            (content[:500], len(content)): "connection failed",
            b"<html>Please log in</html>": "not a tar archive",
        }
        for files["/archive/6f37b2a.tar.gz"], message in failures.items():
            with pytest.raises(InputError, match=message):
                load_books()
        files["/archive/6f37b2a.tar.gz"] = content
        assert len(flatten_splits(load_books())) == 6
        goodreads.build_dataset(tmp_path)
    assert len(requests) == 4


def test_offline_mode_sends_no_request(monkeypatch):
    monkeypatch.setattr(downloads, "is_offline_mode", lambda: True)
    with serve_files({}) as (address, requests):
        monkeypatch.setattr(goodreads, "UPSTREAM", f"{address}/a.tar.gz")
        with pytest.raises(InputError, match="HF_HUB_OFFLINE"):
            load_books()
    assert not requests


def test_concurrent_callers_share_one_build(tiny_benchmark, monkeypatch):
    builds, fill = [], goodreads._populate_cache
    monkeypatch.setattr(goodreads, "_populate_cache", lambda path: builds.append(fill(path)))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: load_books(), range(2))
    assert len(builds) == 1
    assert flatten_splits(first) == flatten_splits(second)
    assert first["test"].features == BOOK_FEATURES
    assert first["test"][0]["genre"] == "Science fiction"
    with pytest.raises(InputError, match="it has default, first-1000-sentences"):
        load_books(config="short")


def test_worker_processes_extract_the_same_files(archive, tmp_path, monkeypatch):
    goodreads_archive.extract_benchmark(archive, tmp_path / "serial")
    monkeypatch.setattr(goodreads_archive, "MIN_PARALLEL_BYTES", 0)
    monkeypatch.setattr(goodreads_archive, "count_cores", lambda: 2)
    goodreads_archive.extract_benchmark(archive, tmp_path / "parallel")
    serial, parallel = (
        [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.*"))]
        for name in ("serial", "parallel")
    )
    assert len(serial) == 27
    assert parallel == serial
