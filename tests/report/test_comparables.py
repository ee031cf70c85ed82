import math
import re
import shutil
from pathlib import Path

import pytest
import topic_books
from lxml import html
from manuscript_files import write_book

from hf_likeability.cli import main
from hf_likeability.reading import Manuscript
from hf_likeability.report.comparables import find_comparables

STORY = Path(__file__).parents[2] / "examples" / "the-ferry-bell.txt"


@pytest.fixture
def render_section(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORY, topic_books.write_library(tmp_path / "backlist") / "draft.txt")

    def render(*arguments):
        assert main(["report", "backlist/draft.txt", "--output=page.html", *arguments]) == 0
        return html.parse("page.html").getroot().get_element_by_id("comparables")

    return render


def test_other_manuscripts_appear_only_with_a_library(render_section, tmp_path):
    text = render_section("--library=backlist").text_content()
    assert "sea-cheer" in text and "same text, in whole or part:" in text and "rated" not in text
    assert "Project Gutenberg" in render_section().text_content()
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "sea-cheer" not in page and "backlist" not in page


def test_section_shows_ratings_and_that_no_book_is_close(render_section):
    text = render_section().text_content()
    assert len(re.findall(r"rated \d\.\d\d of 5 by \d", text)) == 6 and "No book is close:" in text


def test_map_radius_increases_as_similarity_decreases(render_section):
    transforms = render_section().xpath(".//svg/g/@transform")
    radii = [math.hypot(*map(float, re.findall(r"-?[\d.]+", value))) for value in transforms]
    assert len(radii) == 30 and radii == pytest.approx(sorted(radii), abs=0.2)
    assert 0 < radii[0] < radii[-1] <= 150.1


def test_titles_are_escaped_and_invalid_files_are_reported(render_section, tmp_path, capsys):
    title = "</title><script>go()</script>"
    write_book(tmp_path / "backlist" / "a.epub", title=title, author="<u>Me")
    (tmp_path / "backlist" / "empty.txt").touch()
    section = render_section("--library=backlist")
    assert "<script>go()" in section.text_content() and not section.xpath("//script | //u")
    assert "could not be compared: 1" in section.text_content()
    assert "backlist/empty.txt: empty" in capsys.readouterr().err


def test_german_text_has_no_packaged_comparables():
    manuscript = Manuscript(topic_books.make_text(1, "meer", language="de"))
    assert find_comparables(manuscript, None, None, None) is None
