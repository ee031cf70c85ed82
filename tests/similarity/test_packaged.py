import numpy as np
import pytest
import topic_books

from hf_likeability.models.errors import InputError
from hf_likeability.similarity import FACETS, packaged
from hf_likeability.similarity.entry import compute_short_fingerprint


def test_index_is_small_and_complete():
    assert max(path.stat().st_size for path in packaged.INDEX_DIRECTORY.iterdir()) < 5_000_000
    entries = packaged.load_packaged_entries()
    assert len({entry.gutenberg_id for entry in entries}) == len(entries) > 2200
    assert all(
        e.title and len(e.fingerprint) and e.num_ratings and 1 <= e.rating <= 5 for e in entries
    )
    assert len({entry.genre for entry in entries}) == 15


def test_fingerprint_hash_is_the_one_that_built_the_index():
    # If this fails, rebuild the index with `python -m benchmarks.similarity.index`.
    assert compute_short_fingerprint(topic_books.make_text(0, "sea"))[:2] == [6549179, 38981720]


def test_index_round_trips_and_rejects_another_format(tmp_path, monkeypatch):
    entries, path = packaged.load_packaged_entries()[:3], tmp_path / "index.npz"
    vectors = {f: np.array([entry.embedding.facets[f] for entry in entries]) for f in FACETS}
    packaged.save_index(entries, vectors, path)
    for expected, loaded in zip(entries, packaged.load_index(path), strict=True):
        assert (loaded.title, *loaded.fingerprint) == (expected.title, *expected.fingerprint)
        assert list(loaded.embedding.keywords["plot"]) == list(expected.embedding.keywords["plot"])
        assert loaded.embedding.facets["style"] == pytest.approx(expected.embedding.facets["style"])
    monkeypatch.setattr(packaged, "FORMAT_VERSION", packaged.FORMAT_VERSION + 1)
    with pytest.raises(InputError, match="another release"):
        packaged.load_space(path)
