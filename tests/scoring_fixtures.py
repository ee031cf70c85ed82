"""Fixtures for the tests of scoring. A test module imports those that it uses."""

from pathlib import Path

import pytest
import tiny
from huggingface_hub import constants
from manuscript_files import sample_chapters, write_book

from hf_likeability.inference import saved_model, submissions

# Unlike the packaged model, it accepts generated text.
TINY_MODEL = Path(__file__).parent / "saved_models" / "format-1" / "counted"


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def book_directory(tmp_path, monkeypatch, cache_directory):
    """Three different books, with an empty cache and `TINY_MODEL` as the default model."""
    monkeypatch.setattr(saved_model, "DEFAULT_MODEL", TINY_MODEL)
    directory = tmp_path / "books"
    write_book(directory / "a.docx", sample_chapters(), title="The Salt Orchard", author="Ann Onym")
    (directory / "b.txt").write_text(tiny.story(1))
    (directory / "c.txt").write_text(tiny.story(2, liked=False))
    return directory


@pytest.fixture
def read_file_names(monkeypatch):
    """The names of the manuscripts that this process reads, in order."""
    names, read = [], submissions.Submission.read
    monkeypatch.setattr(
        submissions.Submission, "read", lambda self: names.append(self.path.name) or read(self)
    )
    return names
