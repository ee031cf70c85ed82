from collections import Counter
from math import log2

import numpy as np
import pytest
import spacy
import tiny
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.cli import main
from hf_likeability.tasks.likeability.pmi import compute_smoothed_pmi, rank_words_by_pmi


@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 999)), min_size=1, max_size=9))
def test_pmi_follows_equation_3_4(pairs):
    counts = np.array(pairs).T
    total = counts.sum() + 2 * 10 * len(pairs)
    joint, word = (counts[1, 0] + 10) / total, (counts[:, 0].sum() + 20) / total
    liked = (counts[1].sum() + 10 * len(pairs)) / total
    assert compute_smoothed_pmi(counts)[1, 0] == pytest.approx(
        log2(joint / (word * liked)), abs=1e-9
    )


def test_a_ranking_has_only_words_of_its_class():
    small, large = rank_words_by_pmi([Counter(the=5), Counter(the=900, rare=1)], top=5)
    assert [word for word, _ in small] == ["the"]
    assert [word for word, _ in large] == ["the", "rare"]


def list_words(capsys, table, *options):
    assert main(["words", "--dataset", str(table), *map(str, options)]) == 0
    lines = capsys.readouterr().out.splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return dict(zip(header, map(set, zip(*rows, strict=True)), strict=True))


def test_masking_excludes_names_from_the_training_words(tmp_path, capsys):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "Evelina"}])
    pipeline.to_disk(tmp_path / "names")
    names = {"train": "Evelina", "validation": "Unseen", "test": "Unseen"}
    rows = [
        book | {"text": book["text"].replace("wonder", names[book["split"]])}
        for book in tiny.books()
    ]
    table = tiny.write_table(tmp_path / "books.jsonl", rows)
    columns = list_words(capsys, table, "--top", 4, "--masking", tmp_path / "names")
    assert columns["Liked"] == {"evelina", *tiny.LIKED_WORDS[1:]}
    assert columns["Not liked"] == columns["Not liked, masked"] == set(tiny.DISLIKED_WORDS)
    assert not columns["Liked, masked"] & {"evelina", "character", "unseen"}


def test_max_words_reads_only_the_start(book_table, capsys):
    first_words = {
        book["text"].split()[0].lower() for book in tiny.books(24, 0, 0) if book["label"]
    }
    assert list_words(capsys, book_table, "--max_words", 1)["Liked"] - {""} == first_words
