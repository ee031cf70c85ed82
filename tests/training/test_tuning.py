import json

import pytest

from hf_likeability.models.errors import InputError
from hf_likeability.tasks.likeability import first_stage
from hf_likeability.tasks.likeability.search_spaces import SEARCH_SPACES
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.training.context import TrainingContext
from hf_likeability.training.tuning import STARTUP_TRIALS, tune_hyperparameters


def read_json(directory, name):
    return json.loads((directory / f"{name}.json").read_text())


def create_context(directory, *options):
    directory.mkdir(exist_ok=True)
    settings, arguments = parse_arguments(
        [*map(str, options), "--threads", "1", "--output_dir", str(directory)]
    )
    return TrainingContext(settings=settings, arguments=arguments, splits={})


def test_the_search_stays_in_the_thesis_ranges_and_stops_trials_below_the_median(tmp_path):
    aucs = iter([0.6, 0.7, 0.8, 0.65, 0.75])

    def objective(trial):
        assert 1e-5 <= trial.arguments.learning_rate <= 1e-4 and 0.3 <= trial.settings.alpha <= 0.7
        auc = next(aucs)
        any(trial.should_stop(auc) for _ in range(3))
        return auc

    best, record = tune_hyperparameters(
        create_context(tmp_path, "--trials", STARTUP_TRIALS + 2), objective
    )
    trials = record["tuning"]["trials"]
    assert [len(trial["progress"]) for trial in trials] == [3, 3, 3, 1, 3]
    assert [trial["stopped"] for trial in trials] == [False, False, False, True, False]
    assert best.arguments.learning_rate == trials[2]["values"]["learning_rate"]
    assert best.settings.dropout == trials[2]["values"]["dropout"]
    assert best.should_stop is None


def test_an_interrupted_search_ends_as_an_uninterrupted_one(tmp_path):
    sampled_values = []

    def objective(trial):
        sampled_values.append(trial.settings.svm_c)
        if len(sampled_values) == 5:
            raise KeyboardInterrupt
        return 1 / (1 + trial.settings.svm_c)

    options = ["--head", "svm", "--trials", 6]
    with pytest.raises(KeyboardInterrupt):
        tune_hyperparameters(create_context(tmp_path / "interrupted", *options), objective)
    _, resumed = tune_hyperparameters(create_context(tmp_path / "interrupted", *options), objective)
    assert len(sampled_values) == 7
    assert (
        resumed
        == tune_hyperparameters(create_context(tmp_path / "uninterrupted", *options), objective)[1]
    )


def test_the_first_stage_is_pretrained_once_and_saved_with_the_best_values(
    train_tiny, tmp_path, monkeypatch
):
    calls = []
    monkeypatch.setattr(first_stage, "pretrain_encoder", lambda *arguments: calls.append(arguments))
    train_tiny(tmp_path, "--trials", 2, "--max_steps", 4, "--attention_dropout", 0, "--skip_test")
    tuning, config = (
        read_json(tmp_path, "evaluation")["training"]["tuning"],
        read_json(tmp_path, "config"),
    )
    assert tuning["best"] == {
        "alpha": config["alpha"],
        "dropout": config["encoder_config"]["dropout"],
    }
    assert [len(trial["progress"]) for trial in tuning["trials"]] == [3, 3]
    assert len(calls) == 1 and not (tmp_path / "stages").exists()


@pytest.mark.parametrize("head", sorted(set(SEARCH_SPACES) - {"segments"}))
def test_every_range_is_an_argument_of_its_head(head, tmp_path):
    def objective(trial):
        assert set(trial.settings.tune) <= set(trial.settings.get_head_options(head))
        return 0.5

    assert tune_hyperparameters(create_context(tmp_path, "--head", head, "--trials", 1), objective)[
        1
    ]["tuning"]["best"]


def test_a_head_is_tuned_and_other_options_never_discard_its_trials(
    train_tiny, segments_directory, tmp_path, monkeypatch
):
    options = [
        "--first_stage",
        segments_directory,
        "--head",
        "robert",
        "--head_epochs",
        3,
        "--trials",
        2,
    ]
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("hf_likeability.tasks.likeability.task.predict_result_rows", lambda *_: 1 / 0)
        train_tiny(tmp_path, *options)
    with pytest.raises(InputError, match="unfinished run with other seed"):
        train_tiny(tmp_path, *options, "--seed", 1)
    training = read_json(train_tiny(tmp_path, *options), "evaluation")["training"]
    assert training["head_options"].items() >= training["tuning"]["best"].items()
    assert [len(trial["progress"]) for trial in training["tuning"]["trials"]] == [2, 2]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--trials -1", "cannot be negative"),
        ("--tune alpha", "needs --trials"),
        ("--trials 2 --head counted", "does not apply"),
        ("--trials 2 --head svm --svm_c 1", "nothing to search"),
        ("--trials 2 --tune overlap", "takes only learning_rate, dropout"),
    ],
)
def test_invalid_options_are_rejected(options, expected_message, tmp_path):
    with pytest.raises(InputError, match=expected_message):
        create_context(tmp_path, *options.split())
