import shutil

from transformers import TrainerState

from hf_likeability.corpora import load_books
from hf_likeability.loading import load_model
from hf_likeability.tasks.likeability.segment_data import SegmentExamples, segment_books
from hf_likeability.training.preprocessing import prepare_books


def test_segments_are_cached_by_the_tokenizers_rules_and_not_its_path(
    segments_directory, book_table, tmp_path
):
    books = prepare_books(load_books(str(book_table))["test"], "none")
    model = load_model(shutil.copytree(segments_directory, tmp_path / "moved"))
    cached = segment_books(load_model(segments_directory).processor, books).cache_files
    assert cached
    assert segment_books(model.processor, books).cache_files == cached

    model.tokenizer.add_tokens(["the river"])
    with_new_token = segment_books(model.processor, books).cache_files
    model.config.overlap += 1
    assert cached != with_new_token != segment_books(model.processor, books).cache_files


def test_each_epoch_has_fresh_segments_in_groups(segments_directory, book_table):
    books = prepare_books(load_books(str(book_table))["test"], "none").select([0])
    model = load_model(segments_directory)
    model.config.max_segments = 3
    examples = SegmentExamples(model.processor, books, group_size=2, distinct_epochs=2)
    segments = []
    for epoch in (0.0, 1.0):
        examples.on_epoch_begin(None, TrainerState(epoch=epoch), None)
        groups = [examples[index][1] for index in range(len(examples))]
        assert list(map(len, groups)) == [2, 1]
        segments += [tuple(segment) for group in groups for segment in group]
    assert len(set(segments)) == 6
