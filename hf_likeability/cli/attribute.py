"""`likeability attribute`."""

from collections.abc import Sequence
from typing import Any

from hf_likeability.cli.each_file import Result, parse_arguments, process_manuscripts
from hf_likeability.inference.display import format_percent, sanitize_text
from hf_likeability.models.errors import InputError
from hf_likeability.tasks.fragments.predictor import load_authorship_model

MAX_PRINTED_CANDIDATES = 5
CSV_COLUMNS = ("author", "probability", "resembles_none", "words", "words_read")
TRAINING_COMMAND = (
    "likeability train --task authorship --dataset authors/ --output_dir runs/authors"
)


def run(argv: Sequence[str]) -> int:
    """Print each manuscript's most probable authors.

    Args:
        argv: The arguments after the command's name.

    Returns:
        The exit status: 1 if any book failed.
    """
    arguments = parse_arguments("attribute", argv, "a model of --task authorship")
    if not arguments.model:
        raise InputError(
            "--model is required. With one directory of works per author in authors/, train one "
            f"with `{TRAINING_COMMAND}`, then pass --model runs/authors"
        )

    model = load_authorship_model(arguments.model)
    return process_manuscripts(
        arguments, lambda book: model.predict(book.text)[0], CSV_COLUMNS, _print_candidates
    )


def _print_candidates(result: Result, console: Any) -> None:
    if result["resembles_none"]:
        nearest = sanitize_text(result["candidates"][0]["author"])
        console.print(f"It resembles none of the candidates. The nearest is {nearest}.")
        return
    for candidate in result["candidates"][:MAX_PRINTED_CANDIDATES]:
        probability = format_percent(candidate["probability"])
        console.print(f"  {probability:>3}  {sanitize_text(candidate['author'])}")
