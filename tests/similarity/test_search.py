from pathlib import Path

import numpy as np
import pytest
import topic_books
from hypothesis import given
from hypothesis import strategies as st
from manuscript_files import sample_chapters, write_book

import hf_likeability
from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError
from hf_likeability.reading import Manuscript, read_manuscript
from hf_likeability.similarity import FACETS
from hf_likeability.similarity.counting import count_tokens, rank_keywords
from hf_likeability.similarity.packaged import load_packaged_entries
from hf_likeability.similarity.search import assign_length_bands, compute_shrinkage, prepare_search

STORY = Path(__file__).parents[2] / "examples" / "the-ferry-bell.txt"


def get_names(matches):
    return [match.entry.name for match in matches]


def test_each_facet_has_its_own_neighbors(draft, library):
    search = prepare_search(read_manuscript(draft), library)
    assert get_names(search.find_nearest(top=1)) == ["sea-gloom"]
    assert set(get_names(search.find_nearest("location", 2))) == {"sea-gloom", "sea-cheer"}
    assert set(get_names(search.find_nearest("atmosphere", 2))) == {"sea-gloom", "city-gloom"}


def test_shared_words_belong_to_the_facet_and_both_books(draft, library):
    search = prepare_search(read_manuscript(draft), library)
    for facet, topic in (("location", "sea"), ("atmosphere", "gloom")):
        for match in search.find_nearest(facet):
            assert bool(match.shared_words) == (topic in match.entry.name)
            assert set(match.shared_words) <= set(topic_books.TOPICS[topic].split())


def test_query_without_facet_words_has_no_matches(draft, library):
    assert prepare_search(read_manuscript(draft), library).find_nearest("time") == []


def test_drafts_and_excerpts_are_duplicates(library):
    text = topic_books.make_text(9, "sea", "gloom", words=1500)
    for name, version in (("self", text), ("draft", text.replace("island", "bay")[:-50])):
        (library / f"{name}.txt").write_text(version)
    (library / "excerpt.txt").write_text(text[:2500])
    search = prepare_search(read_manuscript(library / "self.txt"), library)
    assert sorted(entry.name for entry in search.duplicates) == ["draft", "excerpt", "self"]
    assert len(search.find_nearest()) == 4


def test_same_length_restricts_the_band(draft, library):
    for seed in (5, 6):
        topic_books.write_text(library / f"long-{seed}.txt", seed, "sea", "gloom", words=1200)
    search = prepare_search(read_manuscript(draft), library)
    assert len(search.find_nearest()) == 6
    assert not {"long-5", "long-6"} & set(get_names(search.find_nearest(same_length=True)))
    assert assign_length_bands([1, 50, 99], range(100)).tolist() == [0, 1, 2]


def test_german_query_searches_german_books(tmp_path, library):
    for seed, topic in enumerate(("meer", "stadt")):
        topic_books.write_text(library / f"{topic}.txt", seed, topic, language="de")
    manuscript = read_manuscript(
        topic_books.write_text(tmp_path / "neu.txt", 7, "meer", language="de")
    )
    search = prepare_search(manuscript, library)
    assert (
        get_names(search.find_nearest()) == ["meer", "stadt"] and search.other_language_count == 4
    )
    assert "ufer" in search.find_nearest("location")[0].shared_words
    with pytest.raises(InputError, match=r"is in German.*--library"):
        prepare_search(manuscript)


def test_packaged_index_is_the_default(draft):
    matches = prepare_search(read_manuscript(draft)).find_nearest("location")
    assert len(matches) == 10 and all(match.entry.gutenberg_id for match in matches)
    assert "sea" in matches[0].shared_words
    similarities = [match.similarity for match in matches]
    assert similarities == sorted(similarities, reverse=True)


def test_embed_returns_independent_unit_rows(draft, library):
    vectors = hf_likeability.embed([draft, library, draft])
    assert vectors.shape == (6, 1111) and vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert (vectors[0] == vectors[-1]).all() and (vectors[0] == hf_likeability.embed(draft)).all()
    (nearest,) = prepare_search(read_manuscript(draft), library).find_nearest(top=1)
    assert vectors[0] @ vectors[4] == pytest.approx(
        nearest.similarity / compute_shrinkage(400), abs=1e-5
    )
    assert {hf_likeability.embed(draft, facet).shape for facet in FACETS} == {(1, 64)}


def test_file_format_does_not_change_the_embedding(tmp_path):
    files = [write_book(tmp_path / f"book.{suffix}") for suffix in ("txt", "docx", "epub", "html")]
    files.append(write_book(tmp_path / "other.txt", sample_chapters(seed=1)))
    first, *same, other = hf_likeability.embed(files)
    assert min(first @ vector for vector in same) > max(0.999, first @ other)


def test_embed_errors_name_the_input(draft, tmp_path):
    (tmp_path / "note.txt").write_text("A line.")
    german = topic_books.write_text(tmp_path / "neu.txt", 1, "meer", language="de")
    for arguments, options, message in [
        ([[draft, tmp_path / "note.txt"]], {}, "note.txt: too short"),
        ([[draft, german]], {}, "different languages"),
        ([[]], {}, "no books"),
        ([draft, "mood"], {}, "unknown facet"),
        ([draft], {"method": "best"}, "unknown method"),
        ([draft, "plot"], {"model": "any"}, "model cannot be combined"),
        ([draft], {"min_books": 3}, "has no option min_books"),
    ]:
        with pytest.raises(InputError, match=message):
            hf_likeability.embed(*arguments, **options)


def test_name_persistence_separates_novels_from_collections():
    def measure_persistence(*names):
        prose = " ".join(f"then {name} spoke. " * 20 for name in names)
        return count_tokens(Book(prose=prose, words=600, unrepeated_words=600)).structure[1:]

    assert measure_persistence(*["Anna", "Boris"] * 10) == pytest.approx([1, 1], abs=0.01)
    assert (measure_persistence("Anna", "Boris", "Clara", "David") < 0.4).all()


@given(st.lists(st.tuples(st.integers(0, 50), st.floats(0.01, 50)), max_size=30))
def test_keywords_are_the_words_above_their_expected_count(pairs):
    words = np.array([f"word{number}" for number in range(len(pairs))], dtype=object)
    counts, expected = np.array(pairs).reshape(-1, 2).T
    assert sorted(rank_keywords(words, counts, expected)) == sorted(words[counts > expected])


def test_short_story_is_less_similar_to_any_book_than_two_novels_by_one_author():
    search = prepare_search(Manuscript(" ".join(STORY.read_text("utf-8").split()[:400])))
    (best,) = search.find_nearest(top=1)
    first, second, *_ = (e for e in load_packaged_entries() if e.author == "Trollope, Anthony")
    similarity = first.embedding.combined @ second.embedding.combined
    assert best.is_close is False and best.similarity < search.get_threshold() < similarity


def test_short_prose_does_not_match_verse():
    matches = prepare_search(read_manuscript(STORY)).find_nearest("raw")
    assert sum(match.entry.genre == "Poetry" for match in matches) <= 2


def test_book_with_the_same_word_distribution_is_close(tmp_path):
    query, _ = (
        topic_books.write_text(tmp_path / "library" / f"{seed}.txt", seed, "sea", words=2000)
        for seed in (1, 2)
    )
    (match,) = prepare_search(read_manuscript(query), query.parent).find_nearest()
    assert match.is_close and match.entry.rating is None


def test_embed_with_a_model_returns_its_encodings(tmp_path):
    directory = Path(__file__).parents[1] / "saved_models" / "format-1" / "shallow"
    model = hf_likeability.load_model(directory)
    expected = model.encode([read_manuscript(STORY).text] * 2)
    for argument in (model, directory):
        assert hf_likeability.embed([STORY, STORY], model=argument) == pytest.approx(expected)
    (tmp_path / "note.txt").write_text("A line.")
    with pytest.raises(InputError, match=r"note\.txt: .*short"):
        hf_likeability.embed([STORY, tmp_path / "note.txt"], model=model)


def test_unknown_vocabulary_lowers_the_similarity():
    sentences = STORY.read_text("utf-8").split(". ")
    garbled = ". ".join(f"{s} " + "zorp blixt quan " * (2 + i % 3) for i, s in enumerate(sentences))
    original, search = prepare_search(read_manuscript(STORY)), prepare_search(Manuscript(garbled))
    assert search.typicality < original.typicality == 1
    assert search.find_nearest()[0].similarity < 0.7 * original.find_nearest()[0].similarity
