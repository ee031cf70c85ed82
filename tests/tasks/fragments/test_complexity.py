import json

import pytest
from tasks.fragments.runs import NETWORK_ARGUMENTS, read_json, read_metrics, train_model

from hf_likeability.cli import main
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError


@pytest.mark.parametrize(
    "arguments", ["--task complexity --head ngrams", "--recipe fragment-length"]
)
def test_other_heads_beat_the_mean_level(tmp_path, level_table, tiny_encoder, arguments):
    arguments += f" --learning_rate 0.01 --encoder {tiny_encoder} {NETWORK_ARGUMENTS}"
    metrics = read_metrics(train_model(tmp_path, level_table, arguments))
    assert metrics["model"]["mae"] < 0.7 * metrics["mean level"]["mae"]


def test_predictions_have_the_true_levels_and_match_predict(complexity_directory, level_table):
    rows = [json.loads(line) for line in level_table.read_text().splitlines()]
    results = load_model(complexity_directory, "complexity").predict(row["text"] for row in rows)
    expected = [(row["level"], result["level"]) for row, result in zip(rows, results, strict=True)]
    predictions = read_json(complexity_directory / "predictions.json")
    assert len(predictions) == 12
    for row in predictions:
        assert pytest.approx((row["true_level"], row["level"]), abs=1e-4) in expected


def test_an_english_model_rejects_another_language_in_latin_script(complexity_directory):
    dutch = "Het oude huis stond aan de rand van een stille straat en niemand ging er heen. "
    text = " ".join(f"{dutch}Dat was in het jaar {year}." for year in range(1900, 1903))
    model = load_model(complexity_directory, "complexity")
    model.config.least_common_share, model.config.min_words = 0, 1
    with pytest.raises(InputError, match="not in English"):
        model.predict(text)


def test_a_sweep_plots_its_lengths_and_resumes(tmp_path, level_table, tiny_encoder, capsys):
    arguments = f"--dataset {level_table} --encoder {tiny_encoder} --max_steps 2 --threads 1"
    command = ["sweep", *arguments.split(), "--output_dir", str(tmp_path), "--lengths", "100"]
    assert main(command) == 0
    modified_time = (tmp_path / "100/model.safetensors").stat().st_mtime_ns
    assert main([*command, "200"]) == 0
    assert (tmp_path / "100/model.safetensors").stat().st_mtime_ns == modified_time
    assert [run["fragments"] for run in read_json(tmp_path / "sweep.json")["runs"]] == [60, 30]
    assert (tmp_path / "sweep.png").read_bytes().startswith(b"\x89PNG")
    assert main([*command, "--seed", "1"]) == 1
    assert "other arguments" in capsys.readouterr().err
