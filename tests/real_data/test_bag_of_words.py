import tarfile

import numpy as np
import pytest

from benchmarks.default_model import damage
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.packaged import DEFAULT_MODEL

# Files in the BoCo archive, and their encodings.
NOVELS = {"120-0.txt": "utf-8-sig", "84-0.txt": "utf-8-sig", "174.txt": "ascii"}


@pytest.fixture(scope="module")
def model():
    return BagOfWordsPredictor.from_directory(DEFAULT_MODEL)


@pytest.fixture(scope="module")
def novels(data_directory, model):
    with tarfile.open(data_directory / "boco/books.tar.xz") as archive:
        return [
            model.prepare(archive.extractfile(f"books/{name}").read().decode(encoding)).prose
            for name, encoding in NOVELS.items()
        ]


def predict_probabilities(model, texts):
    return np.array([result["probability"] for result in model.predict(texts)])


def test_classics_get_plausible_ratings(model, novels):
    for result in model.predict(novels):
        lower, upper = result["rating_range"]
        assert 3 < lower < result["rating"] < upper < 4.5


def test_an_exact_copy_changes_nothing(model, novels):
    padded = predict_probabilities(model, [f"{text}\n\n{text}" for text in novels])
    assert padded == pytest.approx(predict_probabilities(model, novels), abs=0.01)


@pytest.mark.parametrize(
    "name",
    [
        "Commas and quotes removed",
        "Quotes removed",
        "Apostrophes removed",
        "Words joined",
        "Sentences shuffled",
        "Reworded copy appended",
    ],
)
def test_damage_and_padding_lower_a_novels_probability(model, novels, name):
    changed = map((damage.DEVELOPMENT_DAMAGE | damage.PADDING)[name], novels)
    assert (predict_probabilities(model, changed) < predict_probabilities(model, novels)).all()


def test_an_opening_with_its_full_length_scores_near_the_book(model, novels):
    differences = [
        model.predict(text[: len(text) * 15 // 100], full_words=whole["words"])[0]["rating"]
        - whole["rating"]
        for text, whole in zip(novels, model.predict(novels), strict=True)
    ]
    assert np.abs(differences).mean() < 0.12
