"""`likeability evaluate`."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_likeability.argument_parser import argument
from hf_likeability.cli import create_parser
from hf_likeability.evaluation.protocols import FIRST_SEED, PROTOCOLS, REPEATS
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.outputs import check_output_file, write_atomically
from hf_likeability.tasks.base import create_evaluation
from hf_likeability.tasks.fragments import evaluation as fragment_evaluation
from hf_likeability.tasks.likeability import saved_models
from hf_likeability.tasks.registry import TASKS
from hf_likeability.training.arguments import PACKAGED_MODEL_NAME, check_range, resolve_model_name
from hf_likeability.training.dataset_arguments import DatasetArguments
from hf_likeability.training.run_record import compute_weights_digest


@dataclass
class EvaluateArguments(DatasetArguments):
    """The models, the dataset, the protocols and the output."""

    model: list[str] | None = argument(
        None,
        "a directory, a Hub id or `default`; repeat it for paired differences from the first",
        action="extend",
    )
    protocol: list[str] | None = argument(
        None,
        "by default test, and for a counted model on the benchmark random and authors too",
        choices=PROTOCOLS,
    )
    repeats: int = argument(REPEATS, "the number of repeats of cross-validation")
    seed: int = argument(FIRST_SEED, "the seed of the first repeat's folds")
    format: str = argument("table", "what to print", choices=["table", "json"])
    output: str | None = argument(None, "also write the results to this JSON file")

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range(self, "repeats", minimum=1)
        check_range(self, "seed", minimum=0)
        if self.model and len(set(self.model)) < len(self.model):
            raise InputError("--model names the same model twice")


def run(argv: Sequence[str]) -> None:
    """Evaluate saved models, and print the results.

    Args:
        argv: The command line after `evaluate`.
    """
    arguments = EvaluateArguments(**vars(create_parser("evaluate", EvaluateArguments).parse(argv)))
    if arguments.output:
        check_output_file(Path(arguments.output), "result", _is_earlier_result)
    names = arguments.model or [PACKAGED_MODEL_NAME]
    models = {name: load_model(resolve_model_name(name), task=None) for name in names}
    task = models[names[0]].config.task
    if any(model.config.task != task for model in models.values()):
        raise InputError("the values of --model must be models of one task")
    protocols = _evaluate_models(task, models, arguments)
    evaluation = create_evaluation(task, models[names[0]], arguments, protocols)
    if Path(names[0]).is_dir():
        evaluation["weights_sha256"] = compute_weights_digest(Path(names[0]))
    content = json.dumps(evaluation, indent=1)
    if arguments.output:
        write_atomically(Path(arguments.output), content + "\n")
    print(content if arguments.format == "json" else TASKS[task].format_evaluation(evaluation))


def _evaluate_models(
    task: str, models: Mapping[str, Any], arguments: EvaluateArguments
) -> dict[str, Any]:
    if task != "likeability":
        return fragment_evaluation.evaluate_models(
            models, arguments, arguments.protocol or ["test"]
        )
    return saved_models.evaluate_models(
        models, arguments, arguments.protocol, repeats=arguments.repeats, seed=arguments.seed
    )


def _is_earlier_result(path: Path) -> bool:
    # A training run's record also has the key `training`, which the model's card needs.
    with suppress(ValueError, TypeError):
        record = json.loads(path.read_bytes())
        return "protocols" in record and "training" not in record
    return False
