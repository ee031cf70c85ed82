import json

import pytest

from benchmarks.thesis import run as thesis
from benchmarks.thesis.steps import STEPS
from benchmarks.thesis.tables import format_results
from hf_likeability.models.errors import InputError

SMALL_BUDGET = "--seeds 2 --doc2vec_words 100 --doc2vec_epochs 1 --word2vec_epochs 1 --rnn_epochs 1"


@pytest.fixture(scope="module")
def run_study(train_tiny, tiny_encoder, book_table, tmp_path_factory):
    recipe = ["--recipe", "thesis", "--masking", "none", "--pretrain_within_task", "false"]
    first_stage = train_tiny(tmp_path_factory.mktemp("first"), *recipe, "--max_segments", 2)

    def run(root, *argv):
        inputs = [
            "--first_stage",
            first_stage,
            "--root",
            root,
            "--dataset",
            book_table,
            "--threads",
            1,
        ]
        chunk = ["--chunk_encoder", tiny_encoder, "--chunk_epochs", 1]
        thesis.main([*map(str, [*inputs, *chunk, *SMALL_BUDGET.split(), *argv])])
        return json.loads((root / "benchmarks/results/thesis.json").read_text())

    return run


def test_one_command_writes_the_table_plots_and_cards(run_study, tmp_path):
    results = run_study(tmp_path)
    assert list(results["steps"]) == list(STEPS)
    assert len(results["steps"]["tobert"]["rows"][0]["by_seed"]) == 2
    assert len(list(tmp_path.glob("docs/plots/*.png"))) == 4
    assert len(list(tmp_path.glob("model_cards/*.md"))) == 3
    assert str(tmp_path.parent) not in json.dumps(results)
    text = format_results(results)
    assert "**0.665**" in text and "Unfinished" not in text
    assert "`--doc2vec_epochs 1` in place of `50`" in text
    assert "First stage: `--max_segments 2` in place of `30`" in text


def test_step_is_repeated_only_when_its_arguments_change(run_study, tmp_path, capsys):
    steps = ["--steps", "stratified", "tf-idf"]
    text = format_results(run_study(tmp_path, *steps))
    assert "Not yet run: most-frequent" in text and "was shortened" not in text
    capsys.readouterr()
    assert (
        len(run_study(tmp_path, *steps, "--seeds", 3)["steps"]["stratified"]["rows"][0]["by_seed"])
        == 3
    )
    progress = capsys.readouterr().err
    assert "Running stratified" in progress and "Running tf-idf" not in progress
    with pytest.raises(InputError, match="other books"):
        run_study(tmp_path, *steps, "--skip_test")


def test_first_stage_of_another_recipe_is_rejected(run_study, segments_directory, tmp_path):
    with pytest.raises(InputError, match="not a first stage of --recipe thesis"):
        run_study(tmp_path, "--first_stage", segments_directory)
