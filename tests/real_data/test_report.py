import re

import pytest
from lxml import html

from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.reading import read_manuscript
from hf_likeability.report.page import render_report


@pytest.mark.parametrize(
    ("name", "chapter_count"),
    [
        ("call_of_cthulhu_manuscript.odt", 3),
        ("jekyll_hyde_standardebooks.epub", 10),
        ("pride_and_prejudice.pdf", 61),
        ("wuthering_heights_pg768.epub", 34),
    ],
)
def test_real_books_are_charted_by_chapter_and_quoted_verbatim(data_directory, name, chapter_count):
    path = data_directory / "manuscripts" / name
    page = html.fromstring(render_report(SavedModel.find(None).load(), path))
    assert "Old books" in page.text_content()
    assert len(page.xpath("//tbody/tr")) == chapter_count
    source = " ".join(read_manuscript(path).text.replace("_", "").split())
    quotes = [" ".join(" ".join(node.itertext()).split()) for node in page.xpath("//blockquote")]
    assert len(quotes) == 4
    for quote in quotes:
        assert quote in source
        assert re.fullmatch(r"\W*[A-Z].*[.!?…]\W*", quote)
