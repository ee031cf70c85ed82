import pytest
import topic_books
from huggingface_hub import constants


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def library(tmp_path):
    return topic_books.write_library(tmp_path / "library")


@pytest.fixture
def draft(tmp_path):
    return topic_books.write_text(tmp_path / "draft.txt", 0, "sea", "gloom")
