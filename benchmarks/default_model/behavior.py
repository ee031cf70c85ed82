"""How the packaged model responds to damage, padding and text that is not a book."""

import pydoc_data.topics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.default_model import damage
from benchmarks.default_model.data import load_prepared
from hf_likeability.corpora import PG_RATED, WRITINGPROMPTS
from hf_likeability.models.errors import InputError
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.packaged import DEFAULT_MODEL

BOOK_COUNT, STORY_COUNT = 30, 100
BOOK_CHARACTERS = 60_000
LICENSE_DIRECTORY = Path("/usr/share/common-licenses")  # on Debian and Ubuntu


def measure_behavior() -> dict[str, Any]:
    """Score damaged copies of test books and stories, and count rejections."""
    model = BagOfWordsPredictor.from_directory(DEFAULT_MODEL)
    results: dict[str, Any] = {}
    for name, source, count in (
        ("books", PG_RATED, BOOK_COUNT),
        ("stories", WRITINGPROMPTS, STORY_COUNT),
    ):
        rows = [
            row
            for row in load_prepared(source, "test").shuffle(seed=0).take(3 * count)
            if row["words"] >= 400
        ]
        texts = [row["prose"][:BOOK_CHARACTERS] for row in rows[:count]]
        original = _predict_probabilities(model, texts)
        texts = [text for text, value in zip(texts, original, strict=True) if not np.isnan(value)]
        original = original[~np.isnan(original)]
        results[name] = {"count": len(texts), "probability": original.mean(), "changes": {}}
        for title, transform in (
            damage.DEVELOPMENT_DAMAGE | damage.PADDING | damage.UNSEEN_DAMAGE
        ).items():
            changes = _predict_probabilities(model, map(transform, texts)) - original
            scored = changes[~np.isnan(changes)]
            results[name]["changes"][title] = {
                "rejected": np.isnan(changes).mean(),
                "higher": (changes > 0).mean(),
                "mean": scored.mean() if len(scored) else None,
            }
    other_texts = {
        "Licenses": [p.read_text() for p in LICENSE_DIRECTORY.iterdir() if not p.is_symlink()],
        "Sections of the Python reference manual": pydoc_data.topics.topics.values(),
        "Stories with random letters in long words": map(damage.create_gibberish, texts),
        "Template sentences": [damage.create_template_text()],
    }
    results["other_texts"] = {}
    for title, candidates in other_texts.items():
        probabilities = _predict_probabilities(
            model, (t for t in candidates if len(t.split()) >= 400)
        )
        rejected_count = int(np.isnan(probabilities).sum())
        results["other_texts"][title] = {"count": len(probabilities), "rejected": rejected_count}
    return results


def _predict_probabilities(model: BagOfWordsPredictor, texts: Iterable[str]) -> np.ndarray:
    """NaN stands for a rejected text."""
    probabilities = []
    for text in texts:
        try:
            probabilities.append(model.predict(text)[0]["probability"])
        except InputError:
            probabilities.append(np.nan)
    return np.array(probabilities)
