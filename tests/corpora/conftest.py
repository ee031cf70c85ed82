import tarfile

import datasets
import pytest
from corpora.samples import write_csv, write_upstream

from hf_likeability.corpora import load_books
from hf_likeability.corpora.builders import goodreads


@pytest.fixture(autouse=True)
def isolate_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path_factory.mktemp("cache"))
    monkeypatch.setattr(goodreads, "UPSTREAM", "no download in this test")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(scope="session")
def upstream(tmp_path_factory):
    return write_upstream(tmp_path_factory.mktemp("upstream"))


@pytest.fixture(scope="session")
def archive(upstream, tmp_path_factory):
    path = tmp_path_factory.mktemp("archives") / goodreads.ARCHIVE
    with tarfile.open(path, "w:gz") as tar:
        tar.add(upstream, "emotion_flow-6f37b2a")
    return path


@pytest.fixture
def tiny_benchmark(archive, monkeypatch):
    monkeypatch.setenv("HF_LIKEABILITY_DATA", str(archive.parent))


@pytest.fixture
def load_table(tmp_path):
    return lambda table, **options: load_books(write_csv(tmp_path / "a.csv", table), **options)
