"""Helpers that train tiny fragment models and read their results."""

import json

from hf_likeability.tasks.run import train

NETWORK_ARGUMENTS = "--per_device_train_batch_size 8 --pretraining_epochs 1 --save_strategy no"
ULMFIT_ARGUMENTS = """--embedding_size 16 --hidden_size 16 --num_train_epochs 6 --dropout 0.1
--unfreezing_epochs 0 --language_model_epochs 0 --pretraining_tokens 600 --layer_rate_ratio 1"""


def train_model(output_directory, table, arguments):
    defaults = ["--dataset", table, "--output_dir", output_directory, "--threads", 1]
    train([*map(str, defaults), "--fragment_words", "50", *arguments.split()])
    return output_directory


def read_json(path):
    return json.loads(path.read_bytes())


def read_metrics(directory, protocol="test"):
    rows = read_json(directory / "evaluation.json")["protocols"][protocol]["rows"]
    return {name: {metric: row[metric]["value"] for metric in row} for name, row in rows.items()}
