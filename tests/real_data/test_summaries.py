from itertools import combinations

from hf_likeability.corpora.builders import cmu
from hf_likeability.corpora.builders.cmu_file import read_records
from hf_likeability.tasks.summaries.evaluation import SummaryEvaluator
from hf_likeability.tasks.summaries.genre_classifier import GenreClassifier


def test_verbatim_rows_are_read(data_directory):
    records = read_records(data_directory / cmu.LOCAL_COPY / "booksummaries_first6_verbatim.txt")
    assert [len(record.cells["genre"]) for record in records] == [5, 6, 4, 0, 5, 2]
    assert records[0].cells["genre"][0] == "Roman à clef"


def test_the_splits_share_nothing_and_the_classifier_beats_chance(data_directory):
    splits = cmu.load_summaries(str(data_directory / cmu.LOCAL_COPY))
    assert [len(split) for split in splits.values()] == [10239, 1280, 1280]
    for column in ("text", "author"):
        for first, second in combinations(splits.values(), 2):
            assert set(first[column][:]) & set(second[column][:]) <= {None, "Anonymous"}

    classifier = GenreClassifier(splits["train"]["genre"][:], splits["train"]["text"][:])
    evaluator = SummaryEvaluator(
        splits["validation"],
        classifier,
        perplexity_count=1,
        generations_per_genre=1,
        max_length=256,
    )
    assert evaluator.compute_reference_metrics()["adherence"]["low"] > 3 / len(classifier.genres)
