import copy
import re
import shutil
from pathlib import Path

import pytest
import tiny
from lxml import html
from manuscript_files import write_book
from scoring_fixtures import TINY_MODEL

from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.loading import load_model
from hf_likeability.report.page import render_report

EXAMPLE_STORY = Path(__file__).parents[2] / "examples" / "the-ferry-bell.txt"


@pytest.fixture(scope="module")
def model():
    return SavedModel.find(TINY_MODEL).load()


@pytest.fixture
def novel(tmp_path):
    """The second chapter has the liked words, and the third the shortest sentences."""
    texts = [tiny.story(seed, words=700, liked=seed == 1) for seed in range(3)]
    texts[2] = texts[2].replace(" the ", ". The ")
    chapters = [(f"Chapter {number}", text.split("\n\n")) for number, text in enumerate(texts, 1)]
    return write_book(tmp_path / "novel.txt", chapters)


def render_page(model, path, **options):
    return html.fromstring(render_report(model, path, **options))


def get_text(page, element_id):
    return " ".join(page.get_element_by_id(element_id).text_content().split())


def parse_amounts(element):
    return [float(node.text.replace("−", "-")) for node in element.find_class("amount")]


def test_contributions_add_up_to_the_model_rating(model, novel):
    (result,) = model.predict(novel.read_text("utf-8"))
    page = render_page(model, novel)
    low, high = result["rating_range"]
    assert f"{result['rating']:.2f} stars" in get_text(page, "estimate")
    assert f"between {low:.1f} and {high:.1f}" in get_text(page, "estimate")
    *terms, total = (parse_amounts(step)[0] for step in page.find_class("step"))
    assert total == round(result["rating"], 2)
    assert sum(terms) == pytest.approx(total, abs=0.005 * len(terms))


def test_reasons_are_the_largest_word_contributions_with_verbatim_examples(model, novel):
    text = novel.read_text("utf-8")
    contributions = model.explain(model.prepare(text)).words
    section = render_page(model, novel).get_element_by_id("reasons")
    for direction, select in (("up", max), ("down", min)):
        (column,) = section.xpath(f".//div[@class='{direction}']")
        assert column.findtext(".//dfn") == select(contributions, key=contributions.get)
        assert parse_amounts(column)[0] == round(select(contributions.values()), 3)
    for term in section.find_class("term"):
        assert term.findtext(".//mark").lower() == term.findtext(".//dfn")
        assert term.find(".//q").text_content() in text


def test_extrema_are_quoted_from_their_chapters(model, novel):
    page = render_page(model, novel)
    assert "Brightest Chapter 2" in get_text(page, "sentiment")
    assert "Quickest Chapter 3" in get_text(page, "pace")
    chapters = novel.read_text("utf-8").split("Chapter ")
    quotes = page.xpath("//blockquote")
    assert len(quotes) == 4
    for quote in quotes:
        number = int(re.search(r"Chapter (\d)", quote.getprevious().text_content())[1])
        assert "\n\n".join(quote.itertext()) in chapters[number]
    assert page.xpath("//tbody/tr[1]/td[last()]/text()") == ["10.1"]  # 71 sentences, 702 words


def test_every_figure_has_a_caption_with_its_limits(model, novel):
    captions = [figure.text_content() for figure in render_page(model, novel).xpath("//figure")]
    assert len(captions) >= 5
    assert all("This shows" in text and "It does not show" in text for text in captions)


def test_page_states_the_assumed_genre_and_length(model, novel):
    predicted = get_text(render_page(model, novel), "estimate")
    assert ", predicted among" in predicted and "a whole work of 2,106 words" in predicted
    provided = get_text(render_page(model, novel, genre="poe", full_words=90_000), "estimate")
    assert "Poetry, as given" in provided and "part of a book of 90,000 words" in provided


def test_reliability_and_norms_are_those_of_the_genre(model, novel):
    model = copy.deepcopy(model)
    model.config.reliability["Poetry"] = {"books": 99, "auc": 0.8, "genre_and_length_auc": 0.78}
    model.config.norms["Poetry"]["sentence_length"] = [20, 21, 22, 23, 24]
    page = render_page(model, novel, genre="Poetry")
    assert get_text(page, "reliability").endswith(model.describe_reliability("Poetry"))
    style = get_text(page, "style")
    assert "Shorter than in 90% of liked books" in style and "20.0 to 24.0" in style


@pytest.mark.parametrize("dataset", ["goodreads-maharjan", None])
def test_training_data_is_described_only_if_known(novel, tmp_path, dataset):
    directory = shutil.copytree(TINY_MODEL, tmp_path / "model")
    (directory / "evaluation.json").write_text(f'{{"dataset": "{dataset}"}}')
    assert ("Old books" in render_report(SavedModel.find(directory).load(), novel)) == bool(dataset)


def test_user_text_is_escaped_and_nothing_is_loaded(model, tmp_path):
    title = "</title><script>go()</script> & {{ 1 + 1 }}"
    paragraphs = tiny.story(words=1400).replace(" river ", " <img src=x> ").split("\n\n")
    chapters = [('Chapter 1: "><Img Src=X>', paragraphs[:14]), ("Chapter 2", paragraphs[14:])]
    path = write_book(tmp_path / "<i>.epub", chapters, title=title, author="<u>Me")
    page = render_page(model, path)
    assert page.findtext(".//h1") == title and "by <u>Me" in page.text_content()
    assert not page.xpath("//script | //img | //u | //i | //link | //*[@src or @href]")
    assert "url(" not in page.findtext(".//style")
    (policy,) = page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")
    assert policy.startswith("default-src 'none';")


def test_very_short_text_has_quotes_but_no_bar_charts(model, tmp_path):
    (path := tmp_path / "flash.txt").write_text(tiny.story(words=320))
    page = render_page(model, path)
    assert "too short to chart" in get_text(page, "series")
    assert page.xpath("//blockquote") and not page.find_class("bars") + page.xpath("//table")


def test_text_without_a_sentence_end_has_no_passages(model, tmp_path):
    (path := tmp_path / "run-on.txt").write_text(" ".join(tiny.story().replace(".", "").split()))
    page = render_page(model, path)
    assert not page.xpath("//blockquote") and "no run of whole sentences" in get_text(page, "pace")


def test_repeated_chapters_are_reported_and_charted(model, tmp_path):
    chapters = [(f"Chapter {n}", tiny.story(words=600).split("\n\n")) for n in (1, 2, 3)]
    page = render_page(model, write_book(tmp_path / "padded.txt", chapters))
    assert "of the text repeats itself" in get_text(page, "estimate")
    assert len(page.xpath("//tbody/tr")) == 3


def test_model_without_ratings_mentions_no_stars(model, novel):
    model = copy.deepcopy(model)
    model.config.has_ratings = False
    page = render_page(model, novel)
    assert not re.search("stars|None", page.body.text_content().replace("None.", ""))
    assert "score out of 100" in get_text(page, "reasons")


def test_story_page_states_its_reference_population(model, novel):
    model = copy.deepcopy(model)
    predict_book = model.predict_book
    null_keys = ("rating", "rating_range", "genre", "typical_probability", "typical_rating")
    story = dict.fromkeys(null_keys) | {"relative_to": "modern short stories", "percentile": 70}
    model.predict_book = lambda book: predict_book(book) | story
    estimate = get_text(render_page(model, novel), "estimate")
    assert "upper half of modern short stories" in estimate and "Rank among stories" in estimate
    assert "stars" not in estimate


def test_encoder_model_lists_what_is_omitted(segments_directory, novel):
    page = render_page(load_model(segments_directory), novel)
    assert "what moved the estimate" in get_text(page, "estimate")
    assert "no word rates" in get_text(page, "overused")
    assert not page.xpath("//*[@id='reasons']") and "Sentence length" in get_text(page, "style")
