from functools import partial

import numpy as np
import pytest
import tiny
import tiny_works
from hub_double import serve_hub  # noqa: F401
from hypothesis import given
from hypothesis import strategies as st
from tasks.fragments.runs import read_json, read_metrics, train_model
from tiny_works import AUTHORS, create_work

from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.tasks.fragments import linear
from hf_likeability.tasks.fragments.baselines import DELTA, SVM
from hf_likeability.tasks.fragments.data import Fragments, create_folds
from hf_likeability.tasks.run import train


@pytest.mark.parametrize("script", tiny_works.SCRIPTS)
def test_the_default_model_attributes_works_in_any_script(tmp_path, script):
    for row in tiny_works.create_author_rows(script, each=3):
        path = tmp_path / "works" / row["author"] / f"{row['title']}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(row["text"], "utf-8")
    directory = train_model(tmp_path / "model", tmp_path / "works", "--task authorship")
    texts = (create_work(author, "new", script=script) for author in AUTHORS)
    results = load_model(directory, None).predict(texts)
    assert [result["author"] for result in results] == AUTHORS
    for result in results:
        probabilities = [candidate["probability"] for candidate in result["candidates"]]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) == pytest.approx(1)
        assert 0.6 < result["probability"] < 1
        assert result["words"] == result["words_read"] == 400
        assert result["warnings"] == []


def test_an_unknown_author_and_another_script_resemble_none(authorship_directory):
    model = load_model(authorship_directory, None)
    for result in model.predict([create_work("Dee", 0), tiny.story()]):
        assert result["resembles_none"]
        assert result["author"] is None
        assert len(result["candidates"]) == 3


def test_the_word_classifier_is_fitted_and_its_weight_increases_with_length(authorship_directory):
    model = load_model(authorship_directory, None)
    model.output.weight.data.zero_()
    fragments = [create_work(author, "new", words=200) for author in AUTHORS]
    short, long = (model.score_passages([text] * n for text in fragments) for n in (1, 40))
    assert short.argmax(1).tolist() == [0, 1, 2]
    assert (long.max(1) > 5 * short.max(1)).all()


def test_whole_works_are_held_out_by_default(authorship_directory):
    metrics = read_metrics(authorship_directory)
    assert metrics[DELTA]["accuracy"] > 0.8
    assert metrics[SVM]["work_accuracy"] == 1
    assert read_metrics(authorship_directory, "cross-validation")["model"]["accuracy"] > 0.95
    predictions = read_json(authorship_directory / "predictions.json")
    pairs = sorted((row["author"], row["true_author"]) for row in predictions)
    assert pairs == [(author, author) for author in AUTHORS]


def test_a_random_split_of_fragments_is_disclosed(tmp_path):
    table = tiny.write_table(
        tmp_path / "a.jsonl", tiny_works.create_author_rows(authors=AUTHORS[:2])
    )
    directory = train_model(tmp_path / "model", table, "--task authorship --split_by fragments")
    ids = [row["id"] for row in read_json(directory / "predictions.json")]
    assert len(ids) == 12
    assert len({name.partition("#")[0] for name in ids}) > 4
    assert read_metrics(directory)[SVM]["accuracy"] > 0.8
    assert "overestimates" in (directory / "README.md").read_text()


def test_one_work_per_author_trains_but_reports_no_accuracy(tmp_path, caplog, capsys):
    table = tiny.write_table(tmp_path / "one.jsonl", tiny_works.create_author_rows(each=1))
    model = load_model(train_model(tmp_path / "model", table, "--task authorship"), None)
    assert model.predict(create_work("Ben", "new"))[0]["candidates"][0]["author"] == "Ben"
    assert "only one work by Ada, Ben, Cy" in caplog.text
    assert "No held-out work was scored" in capsys.readouterr().out


def test_a_pushed_model_loads_from_the_hub_and_names_no_work(hub, author_table, tmp_path):
    train_model(tmp_path, author_table, "--task authorship --push_to_hub --hub_model_id voices")
    repository = hub.model("voices")
    assert repository.private
    for name, content in repository.files().items():
        assert b"Work 0" not in content and str(tmp_path).encode() not in content, name
    model = load_model("reader/voices", "authorship")
    assert model.predict(create_work("Cy", 9))[0]["author"] == "Cy"


def test_invalid_arguments_are_rejected(tmp_path, author_table):
    raises = partial(pytest.raises, InputError)
    with raises(match="requires a --dataset"):
        train(["--task", "authorship", "--output_dir", str(tmp_path)])
    with raises(match="has no --head tobert"):
        train_model(tmp_path, author_table, "--task authorship --head tobert")
    with raises(match="is for --task authorship"):
        train_model(tmp_path, author_table, "--task complexity --recipe mbert")
    with raises(match="no column level"):
        train_model(tmp_path, author_table, "--task complexity")


def create_fragments(authors, sizes):
    sources = np.repeat(np.arange(len(authors)), sizes)
    return Fragments(sources.astype(str), sources, np.array(authors)[sources], sources, sources)


@given(st.lists(st.tuples(st.sampled_from(AUTHORS), st.integers(1, 4)), min_size=1, max_size=12))
def test_folds_share_no_source_and_train_on_every_held_out_author(works):
    fragments = create_fragments(*zip(*works, strict=True))
    for train_rows, held_out_rows in create_folds(fragments, 3):
        training, held_out = fragments[train_rows], fragments[held_out_rows]
        assert not set(training.source) & set(held_out.source)
        assert set(held_out.target) <= set(training.target)


def test_subsampling_drops_fragments_of_the_most_frequent_author(monkeypatch):
    monkeypatch.setattr(linear, "MAX_FRAGMENTS", 10)
    sample = linear.subsample_fragments(create_fragments(AUTHORS, [20, 2, 3]))
    assert sample.target.tolist() == ["Ada"] * 5 + ["Ben"] * 2 + ["Cy"] * 3
