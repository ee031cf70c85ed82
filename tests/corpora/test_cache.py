import os
import stat

import datasets
import pandas as pd
import pytest
from corpora.samples import create_rows, create_story
from hub_double import serve_hub  # noqa: F401
from huggingface_hub import HfApi, constants

from hf_likeability.caching import get_cache_directory
from hf_likeability.cli import main
from hf_likeability.corpora import load_books
from hf_likeability.corpora.builders.downloads import get_downloads_directory
from hf_likeability.corpora.storage import get_cache_root


@pytest.fixture
def cache_home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", home / "datasets")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(home / "assets"))
    previous_umask = os.umask(0o022)
    yield home
    os.umask(previous_umask)


def write_parquet(path, table):
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(table).to_parquet(path, compression=None)
    return path


def find_copies(home):
    text = create_story(3).encode()
    return [path for path in home.rglob("*") if path.is_file() and text in path.read_bytes()]


def assert_private_and_cleared(home):
    copies = find_copies(home)
    assert copies
    assert all(path.is_relative_to(get_cache_root()) for path in copies)
    assert stat.S_IMODE(get_cache_root().stat().st_mode) == 0o700
    assert main(["cache"]) == 0
    assert find_copies(home) == copies
    assert main(["cache", "--clear"]) == 0
    assert not find_copies(home)


@pytest.mark.parametrize("layout", ["file", "directory", "json", "saved"])
def test_copies_of_local_datasets_are_private_and_cleared(cache_home, tmp_path, layout):
    directory = tmp_path / "books"
    if layout == "saved":
        datasets.Dataset.from_list(create_rows()).save_to_disk(directory)
    elif layout == "json":
        directory.mkdir()
        pd.DataFrame(create_rows()).to_json(directory / "a.jsonl", orient="records", lines=True)
        card = "---\nconfigs:\n- config_name: default\n  data_files: a.jsonl\n---\n"
        (directory / "README.md").write_text(card)
    else:
        write_parquet(directory / "a.parquet", create_rows())
    files = set(directory.rglob("*"))
    books = load_books(directory / "a.parquet" if layout == "file" else directory)
    books["train"].map(lambda book: {"upper": book["text"].upper()})
    assert set(directory.rglob("*")) == files
    assert_private_and_cleared(cache_home)


def test_copies_of_hub_datasets_are_private_and_cleared(hub, cache_home, tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_ENDPOINT", hub.url)
    url = hub.url + "/datasets/{repo_id}/resolve/{revision}/{path}"
    monkeypatch.setattr(datasets.config, "HUB_DATASETS_URL", url)
    # The download counter and the dataset viewer are other hosts than the loopback Hub.
    for name in ("HF_HUB_OFFLINE", "HF_UPDATE_DOWNLOAD_COUNTS", "USE_PARQUET_EXPORT"):
        monkeypatch.setattr(datasets.config, name, False)
    hub.add("dataset", "books", private=True)
    HfApi().upload_file(
        path_or_fileobj=write_parquet(tmp_path / "train.parquet", create_rows()).read_bytes(),
        path_in_repo="train.parquet",
        repo_id="reader/books",
        repo_type="dataset",
    )
    assert sum(load_books("reader/books").num_rows.values()) == 20
    assert str(cache_home / "hub") == constants.HF_HUB_CACHE
    assert_private_and_cleared(cache_home)


def test_clear_deletes_copies_of_version_0_1_but_not_other_datasets(cache_home, tmp_path):
    path = write_parquet(tmp_path / "books/a.parquet", create_rows())
    datasets.load_dataset(str(path.parent))
    load_books(path)
    [texts] = get_cache_root().glob("texts-*/")
    texts.rename(get_cache_root() / "texts-0123-v1")
    embeddings = cache_home / "assets/hf-likeability/doc2vec"
    embeddings.mkdir(parents=True)
    other = write_parquet(tmp_path / "other/a.parquet", create_rows(text=str))
    [other_file] = datasets.load_dataset(str(other.parent))["train"].cache_files

    assert main(["cache", "--clear"]) == 0
    assert not find_copies(cache_home)
    assert not embeddings.exists()
    assert os.path.exists(other_file["filename"])  # noqa: PTH110


def test_public_downloads_are_cleared_only_on_request(cache_home):
    get_downloads_directory().mkdir()
    main(["cache", "--clear"])
    assert get_downloads_directory().exists()
    main(["cache", "--clear", "--downloads"])
    assert not get_downloads_directory().exists()


def test_world_readable_cache_root_is_restricted(cache_home):
    root = cache_home / "assets/hf_likeability"
    root.mkdir(parents=True)
    assert get_cache_directory("embeddings", "a") == root / "embeddings/a"
    assert stat.S_IMODE(root.stat().st_mode) == 0o700
