import json
import random
import textwrap
from unittest.mock import Mock

from corpora.samples import create_story
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.corpora import duplicates
from hf_likeability.corpora.duplicates import compute_fingerprint, group_duplicates


def group_texts(*texts):
    return group_duplicates([compute_fingerprint(text) for text in texts])


def test_layout_case_and_punctuation_make_no_difference():
    text = f"“Don’t,” said Zoë. {create_story(0)}"
    plain = textwrap.fill(f'"Don\'t," said Zoe. {create_story(0)}'.upper(), 40)
    assert compute_fingerprint(text) == compute_fingerprint(plain)


def test_revisions_and_excerpts_match_but_unrelated_texts_do_not():
    book, rng = create_story(0, 5000), random.Random(0)
    revised = " ".join("changed" if rng.random() < 0.05 else word for word in book.split())
    assert group_texts(create_story(1, 5000), book, revised, book[:2500], create_story(2)) == [
        0,
        1,
        1,
        1,
        4,
    ]


def test_shared_cover_note_does_not_make_duplicates():
    note = create_story("note", 60)
    assert group_texts(*(f"{note} {create_story(i, 600)}" for i in range(5))) == [0, 1, 2, 3, 4]


def test_very_short_texts_match_only_exactly_and_empty_ones_never():
    assert group_texts("The end", "the END!", "The start", "", "...") == [0, 0, 2, 3, 4]


def test_formulaic_texts_need_a_bounded_number_of_comparisons_each(monkeypatch):
    rng, sentences = random.Random(0), [create_story(i, 10) for i in range(60)]
    texts = [" ".join(rng.sample(sentences, 12)) for _ in range(400)]
    spy = Mock(wraps=duplicates._are_duplicates)
    monkeypatch.setattr(duplicates, "_are_duplicates", spy)
    group_ids = group_texts(*texts, f"Another title. {texts[7]}")
    assert group_ids[-1] == group_ids[7]
    assert spy.call_count <= 8 * 401


def test_many_duplicates_form_one_group():
    assert set(group_duplicates([compute_fingerprint(create_story(0, 20))] * 500)) == {0}


def test_each_two_percent_excerpt_is_paired_with_its_novel():
    words = create_story(0, 100_000).split()
    excerpts = [" ".join(words[start : start + 2000]) for start in range(0, 100_000, 5000)]
    fingerprints = [compute_fingerprint(text) for text in (" ".join(words), *excerpts)]
    assert sorted(duplicates.find_duplicate_pairs(fingerprints)) == [(0, i) for i in range(1, 21)]


def test_truncated_fingerprint_matches_the_complete_one():
    fingerprint = compute_fingerprint(create_story(0, 60_000))
    assert len(fingerprint) > duplicates.MIN_FINGERPRINT_SIZE
    assert group_duplicates([fingerprint, fingerprint[: duplicates.MIN_FINGERPRINT_SIZE]]) == [0, 0]


@given(st.lists(st.text(max_size=80), max_size=6))
def test_fingerprints_survive_json_round_trip(texts):
    fingerprints = [hashes for text in texts if (hashes := compute_fingerprint(text))]
    assert all(0 <= value < 2**53 for hashes in fingerprints for value in hashes)
    group_ids = group_duplicates(fingerprints + json.loads(json.dumps(fingerprints)))
    assert group_ids[: len(fingerprints)] == group_ids[len(fingerprints) :]
