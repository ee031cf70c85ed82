import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tiny
from manuscript_files import write_book
from scoring_fixtures import TINY_MODEL

import hf_likeability
from hf_likeability.inference import cache, scoring
from hf_likeability.inference.formats import RESERVED_KEYS
from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.inference.submissions import Submission
from hf_likeability.models.errors import InputError


def test_results_equal_the_torch_model_predictions_in_input_order(book_directory):
    paths = [book_directory / "c.txt", book_directory / "b.txt"]
    predictions = hf_likeability.load_model(TINY_MODEL).predict([p.read_text() for p in paths])
    results = hf_likeability.score(paths)
    for path, result, prediction in zip(paths, results, predictions, strict=True):
        assert result.keys() - prediction.keys() == {
            *("path", "title", "author", "copy_of", "excerpt_of")
        }
        assert result.keys() <= RESERVED_KEYS
        assert result["path"] == str(path)
        assert result["probability"] == pytest.approx(prediction["probability"], abs=1e-5)
    assert hf_likeability.score([]) == []


def test_bad_files_get_errors_and_the_others_are_scored(book_directory, monkeypatch):
    (book_directory / "~$a.docx").write_bytes(b"lock")
    (book_directory / "b.epub").write_bytes(b"damaged")
    write_book(book_directory / "d.rtf")
    monkeypatch.setattr("hf_likeability.reading.formats.rtf.read_document", lambda data: 1 / 0)
    paths = [book_directory, book_directory / "missing.txt", book_directory / "b.txt"]
    results = {Path(result["path"]).name: result for result in hf_likeability.score(paths)}
    failed = {name for name, result in results.items() if set(result) == {"path", "error"}}
    assert failed == {"b.epub", "d.rtf", "missing.txt"}
    assert results.keys() - failed == {"a.docx", "b.txt", "c.txt"}
    assert "ZeroDivisionError" in results["d.rtf"]["error"]


def test_copy_in_another_format_links_to_the_first_file(book_directory):
    write_book(book_directory / "d.epub")
    results = hf_likeability.score(book_directory)
    assert [result["copy_of"] for result in results] == [None] * 3 + [results[0]["path"]]
    assert not any(result["excerpt_of"] for result in results)


@pytest.mark.parametrize("names", ["abc", "bca", "cab"])
def test_excerpts_link_to_the_full_book_in_any_order(book_directory, names):
    paragraphs = tiny.story(5, words=3000).split("\n\n")
    paths = [book_directory / "drafts" / f"{name}.txt" for name in names]
    paths[0].parent.mkdir()
    for path, count in zip(paths, (None, 30, 10), strict=True):
        path.write_text("\n\n".join(paragraphs[:count]))
    links = {
        Path(result["path"]): (result["copy_of"], result["excerpt_of"])
        for result in hf_likeability.score(paths[0].parent)
    }
    assert [links[path] for path in paths] == [(None, None), *[(str(paths[0]),) * 2] * 2]


def test_chapter_directory_is_one_cached_book(book_directory, read_file_names):
    (book_directory / "a.docx").unlink()
    (result,) = hf_likeability.score(book_directory, as_one_book=True)
    assert result["path"] == str(book_directory) and result["words"] >= 800
    assert hf_likeability.score(book_directory, as_one_book=True) == [result]
    assert len(read_file_names) == 1
    (book_directory / "c.txt").write_text(tiny.story(3, words=900))
    assert hf_likeability.score(book_directory, as_one_book=True)[0]["words"] >= 1300


def test_unknown_genre_or_model_raises(book_directory):
    with pytest.raises(InputError, match="unknown genre"):
        hf_likeability.score(book_directory, genre="Cookery")
    with pytest.raises(InputError, match="finished model"):
        hf_likeability.score(book_directory, book_directory)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_damaged_model_raises(book_directory, tmp_path, name):
    path = shutil.copytree(TINY_MODEL, tmp_path / "model") / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot load the model"):
        hf_likeability.score(book_directory, path.parent)


def test_model_is_loaded_once():
    assert SavedModel.find(TINY_MODEL).load() is SavedModel.find(TINY_MODEL).load()


class AcceleratorModel:
    """Records its batch sizes, and fails on any batch that has a book of 500 words."""

    device = "cuda:0"

    def __init__(self):
        self.model, self.batch_sizes = SavedModel.find(TINY_MODEL).load(), []
        self.prepare = self.model.prepare

    def predict_books(self, books):
        self.batch_sizes.append(len(books))
        if any(book.words == 500 for book in books):
            raise MemoryError
        return self.model.predict_books(books)


@pytest.mark.parametrize("min_books_for_workers", [1, 100])
def test_accelerator_scores_in_batches(book_directory, monkeypatch, min_books_for_workers):
    (book_directory / "b2.txt").write_text("Too short.")
    expected = hf_likeability.score(book_directory)
    monkeypatch.setattr(scoring, "ACCELERATOR_BATCH_SIZE", 3)
    monkeypatch.setattr(scoring, "MAX_PROCESSES", 1)
    monkeypatch.setattr(scoring, "MIN_BOOKS_FOR_WORKERS", min_books_for_workers)
    model = AcceleratorModel()
    assert hf_likeability.score(book_directory, model) == expected
    assert sorted(model.batch_sizes) in ([1, 2], [3])


def test_failure_in_a_batch_affects_one_book(book_directory):
    (book_directory / "b.txt").write_text(tiny.story(words=500))
    results = hf_likeability.score(book_directory, AcceleratorModel())
    assert ["error" in result for result in results] == [False, True, False]


def test_book_is_read_again_only_after_a_change(book_directory, read_file_names, monkeypatch):
    first = hf_likeability.score(book_directory)
    assert hf_likeability.score(book_directory) == first
    assert len(read_file_names) == 3
    (book_directory / "b.txt").write_text(tiny.story(3))
    (book_directory / "c.txt").rename(book_directory / "renamed.txt")
    assert hf_likeability.score(book_directory)[2]["path"] == str(book_directory / "renamed.txt")
    assert read_file_names[3:] == ["b.txt"]
    hf_likeability.score(book_directory, genre="Poetry")
    hf_likeability.score(book_directory, full_words=90_000)
    monkeypatch.setattr(cache, "_hash_software", lambda: "upgraded")
    hf_likeability.score(book_directory)
    assert len(read_file_names) == 4 + 3 * 3


def test_software_hash_covers_nested_source_files(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE_DIRECTORY", tmp_path)
    source = tmp_path / "corpora" / "user_data" / "tables.py"
    source.parent.mkdir(parents=True)
    digests = {source.write_text(code) and cache._hash_software.__wrapped__() for code in "ab"}
    assert len(digests) == 2


def test_model_changed_in_place_invalidates_the_cache(book_directory, tmp_path):
    directory = shutil.copytree(TINY_MODEL, tmp_path / "model")
    config = json.loads((directory / "config.json").read_text())
    for threshold, liked in ((0.0, True), (1.01, False)):
        (directory / "config.json").write_text(json.dumps(config | {"threshold": threshold}))
        assert hf_likeability.score(book_directory / "b.txt", directory)[0]["liked"] is liked


def test_file_changed_during_the_run_is_not_cached(book_directory, cache_directory, monkeypatch):
    read = Submission.read
    monkeypatch.setattr(
        Submission, "read", lambda self: self.path.write_text(tiny.story(9)) and read(self)
    )
    assert "probability" in hf_likeability.score(book_directory / "b.txt")[0]
    assert not list(cache_directory.glob("*/results-v1/*"))


def test_cache_is_private_and_survives_truncation(book_directory, cache_directory):
    hf_likeability.score(book_directory, cache=False)
    assert not cache_directory.exists()
    first = hf_likeability.score(book_directory)
    files = list(cache_directory.glob("*/results-v1/*"))
    assert len(files) == 3
    assert files[0].parents[1].stat().st_mode & 0o077 == 0
    for index, file in enumerate(files):
        assert b"Orchard" not in file.read_bytes()
        file.write_bytes(file.read_bytes()[: index * 100])
    assert hf_likeability.score(book_directory) == first


def test_unwritable_cache_warns_once(book_directory, cache_directory, caplog):
    cache_directory.write_text("a file instead of the directory")
    assert all("probability" in result for result in hf_likeability.score(book_directory))
    assert caplog.text.count("cannot be cached") == 1


def test_concurrent_runs_share_the_cache(book_directory):
    expected = hf_likeability.score(book_directory, cache=False)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(hf_likeability.score, [book_directory] * 3)) == [expected] * 3
