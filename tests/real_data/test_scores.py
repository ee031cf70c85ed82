"""The packaged model gives a real novel one score, however it was saved or padded."""

import random
import textwrap

import pytest
from manuscript_files import FORMATS, write_book

from hf_likeability import score
from hf_likeability.models.prose import extract_prose
from hf_likeability.reading import read_manuscript


@pytest.fixture(scope="module")
def paragraphs(data_directory):
    novel = read_manuscript(data_directory / "manuscripts" / "jekyll_hyde_standardebooks.epub")
    return extract_prose(novel.text).split("\n\n")


def score_directory(directory):
    return [result["probability"] for result in score(directory, cache=False)]


def test_every_format_gives_the_same_score(paragraphs, tmp_path):
    for suffix in FORMATS:
        write_book(tmp_path / f"book{suffix}", [("Chapter 1", paragraphs)])
    probabilities = score_directory(tmp_path)
    assert len(probabilities) == len(FORMATS)
    assert max(probabilities) - min(probabilities) < 0.02


def test_every_encoding_of_plain_text_gives_the_same_score(paragraphs, tmp_path):
    curly = [text.replace("'", "’").replace(' "', " “").replace('"', "”") for text in paragraphs]
    wrapped = "\n\n".join(textwrap.fill(text.replace("—", "--"), 60) for text in paragraphs)
    encodings = [
        "\n\n".join(paragraphs).encode(),
        "\n".join(curly).encode("utf-16"),
        "\r\n\r\n".join(curly).encode("cp1252", "ignore"),
        wrapped.replace("\n", "\r\n").encode("utf-8-sig"),
    ]
    for index, content in enumerate(encodings):
        (tmp_path / f"{index}.txt").write_bytes(content)
    probabilities = score_directory(tmp_path)
    assert max(probabilities) - min(probabilities) < 0.01


def test_padding_does_not_raise_the_score(paragraphs, tmp_path):
    opening = paragraphs[:40]
    paddings = [[], opening * 20, opening[5:6] * 500, random.Random(0).choices(opening, k=800)]
    for index, padding in enumerate(paddings):
        (tmp_path / f"{index}.txt").write_text("\n\n".join(opening + padding), "utf-8")
    plain, *padded = score_directory(tmp_path)
    assert max(padded) < plain + 0.005
