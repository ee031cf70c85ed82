import pytest
import topic_books

from hf_likeability.reading import read_manuscript
from hf_likeability.similarity import library as module
from hf_likeability.similarity.library import Indexer, list_library_files
from hf_likeability.similarity.search import prepare_search


@pytest.fixture
def run_indexer(library, monkeypatch):
    """Indexes the library, and returns the names of the files that had to be read."""
    read_names = []
    monkeypatch.setattr(
        module,
        "read_manuscript",
        lambda path: read_names.append(path.stem) or read_manuscript(path),
    )

    def run(track=None):
        read_names.clear()
        Indexer().read_files(list_library_files(library), track)
        return read_names

    return run


def test_only_new_and_changed_files_are_read(run_indexer, library):
    assert len(run_indexer()) == 4 and run_indexer() == []
    topic_books.write_text(library / "more" / "new.txt", 8, "sea")
    topic_books.write_text(library / "sea-cheer.txt", 9, "city")
    (library / "sea-gloom.txt").rename(library / "moved.txt")
    assert run_indexer() == ["new", "sea-cheer"]


def test_interrupted_indexing_resumes(run_indexer):
    def stop_after_two(records, total):
        yield from (next(records), next(records))
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_indexer(stop_after_two)
    assert run_indexer() == ["sea-cheer", "sea-gloom"]


def test_stale_and_corrupt_records_are_recomputed(run_indexer, cache, monkeypatch):
    run_indexer()
    next(cache.glob("*/library-*/*")).write_bytes(b"damaged")
    assert len(run_indexer()) == 1
    monkeypatch.setattr(module, "FORMAT_VERSION", module.FORMAT_VERSION + 1)
    assert len(run_indexer()) == 4


def test_removed_files_disappear_and_invalid_files_are_reported(draft, library):
    prepare_search(read_manuscript(draft), library)
    (library / "sea-gloom.txt").unlink()
    (library / "broken.docx").write_bytes(b"PK\x03\x04 cut short")
    (library / "roman.txt").write_text(" ".join(f"le chat voit {n * n} rats" for n in range(900)))
    (library / "~$lock.docx").write_bytes(b"lock")
    search = prepare_search(read_manuscript(draft), library)
    assert len(search.candidates) == 3
    assert [record["path"] for record in search.failures] == [
        str(library / name) for name in ("broken.docx", "roman.txt")
    ]


def test_library_is_unmodified_and_cache_is_masked(run_indexer, library, cache):
    original_paths = sorted(library.rglob("*"))
    run_indexer()
    assert sorted(library.rglob("*")) == original_paths
    records = [file.read_bytes() for file in cache.glob("*/library-*/*")]
    assert len(records) == 4 and not any(b"gloomy" in record for record in records)


def test_process_pool_gives_the_same_records(library, cache, monkeypatch):
    expected = Indexer(use_cache=False).read_files(list_library_files(library))
    monkeypatch.setattr(module, "MIN_FILES_FOR_POOL", 2)
    assert Indexer(use_cache=False).read_files(list_library_files(library)) == expected
    assert not cache.exists()
