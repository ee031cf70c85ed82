import pytest
from huggingface_hub import constants
from manuscript_files import sample_chapters, write_book


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def pile(tmp_path):
    """Three different books."""
    import tiny

    folder = tmp_path / "pile"
    write_book(folder / "a.docx", sample_chapters(), title="The Salt Orchard", author="Ann Onym")
    (folder / "b.txt").write_text(tiny.story(1))
    (folder / "c.txt").write_text(tiny.story(2, liked=False))
    return folder
