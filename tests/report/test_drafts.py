import pytest
import tiny
from lxml import html
from scoring_fixtures import TINY_MODEL

from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.models.errors import InputError
from hf_likeability.reading import Manuscript
from hf_likeability.report.drafts import compare_drafts
from hf_likeability.report.rendering import render_comparison

TEXT = tiny.story(words=3000, liked=False)


def compare_with(text, **options):
    model = SavedModel.find(TINY_MODEL).load()
    return compare_drafts(model, Manuscript(TEXT), Manuscript(text, title="<i>"), **options)


def get_significant_metrics(comparison):
    return {name for name, metric in comparison["metrics"].items() if metric["exceeds_noise"]}


def test_identical_drafts_have_no_change():
    comparison = compare_with(TEXT)
    assert {metric["change"] for metric in comparison["metrics"].values()} == {0}
    assert not get_significant_metrics(comparison)
    assert "text is unchanged" in render_comparison(comparison)


def test_revision_throughout_exceeds_the_noise():
    text = TEXT
    for old, new in zip(tiny.DISLIKED_WORDS, tiny.LIKED_WORDS, strict=True):
        text = text.replace(old, new)
    comparison = compare_with(text)
    assert comparison["metrics"]["rating"]["change"] > 0
    assert "rating" in get_significant_metrics(comparison)
    assert "sentence_length" not in get_significant_metrics(comparison)
    assert "sentence_length" in get_significant_metrics(compare_with(TEXT.replace(" of ", ". Of ")))


def test_random_cut_is_within_the_noise():
    paragraphs = TEXT.split("\n\n")
    del paragraphs[::7]
    comparison = compare_with("\n\n".join(paragraphs), full_words=3000)
    assert comparison["metrics"]["vocabulary"]["change"] != 0
    assert not get_significant_metrics(comparison)
    assert comparison["length_effect"] == 0


def test_both_estimators_give_similar_noise(monkeypatch):
    text = TEXT.replace(" of ", ". Of ")
    jackknife = compare_with(text)["metrics"]["sentence_length"]["noise"]
    monkeypatch.setattr("hf_likeability.report.subsampling._MAX_JACKKNIFE_LENGTH", 0)
    random_groups = compare_with(text)["metrics"]["sentence_length"]["noise"]
    assert random_groups != jackknife > 0.1
    assert random_groups == pytest.approx(jackknife, rel=0.3)


def test_error_names_the_draft():
    with pytest.raises(InputError, match=r"^new\.txt: too short"):
        compare_with("A line.", names=["old.txt", "new.txt"])


def test_page_escapes_user_text():
    page = html.fromstring(render_comparison(compare_with(TEXT, names=["<u>.txt", "b.txt"])))
    assert page.findtext(".//h1") == "<i>" and "<u>.txt" in page.text_content()
    assert not page.xpath("//i | //u | //script")
