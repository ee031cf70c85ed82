"""`likeability generate`."""

import json
import textwrap
from argparse import SUPPRESS, BooleanOptionalAction
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.cli import create_parser
from hf_likeability.cli.console import open_output
from hf_likeability.inference.display import sanitize_text
from hf_likeability.models.errors import InputError
from hf_likeability.tasks.summaries.decoding import PAPER_DECODING, DecodingConfig

DEFAULT_COUNT = 3
MAX_COUNT = 1000
LINE_WIDTH = 100
TRAINING_COMMAND = (
    "likeability train --recipe summaries-lora --max_steps 300 --output_dir runs/ideas"
)
DECODINGS = {"default": DecodingConfig(), "paper": PAPER_DECODING}
# Each option's field of `DecodingConfig`, and its help text.
DECODING_OPTIONS = {
    "--max-tokens": ("max_new_tokens", "the maximum number of tokens per summary"),
    "--sample": ("do_sample", "sample each token instead of taking the most probable"),
    "--temperature": ("temperature", "the sampling temperature"),
    "--top-k": ("top_k", "sample from the N most probable tokens; 0 disables it"),
    "--top-p": ("top_p", "the cumulative probability of nucleus sampling"),
    "--beams": ("num_beams", "the number of beams"),
    "--no-repeat-ngram": ("no_repeat_ngram_size", "forbid repeated N-grams; 0 disables it"),
    "--guidance": ("guidance_scale", "classifier-free guidance scale; above 1 halves the speed"),
}


def _create_parser() -> ArgumentParser:
    parser = create_parser("generate")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--genre", nargs="+", action="extend", metavar="G", help="one or several")
    group.add_argument("--list-genres", action="store_true", help="print the model's genres")
    parser.add_argument("--model", metavar="M", help="a directory or Hub id, from --task summaries")
    parser.add_argument(
        "--count", type=int, help=f"the number of summaries (default: {DEFAULT_COUNT})"
    )
    parser.add_argument("--seed", type=int, default=0, help="the sampling seed")
    parser.add_argument("--format", choices=["text", "json"], default="text")
    parser.add_argument(
        "--decoding",
        choices=DECODINGS,
        default="default",
        help="paper: sampling with 2 beams and no repeated bigram; the options below override it",
    )
    for option, (name, description) in DECODING_OPTIONS.items():
        default = getattr(DecodingConfig, name)
        value_kwargs: dict[str, Any] = {"type": type(default), "metavar": "N"}
        parser.add_argument(
            option,
            dest=name,
            default=SUPPRESS,
            help=f"{description} (default: {default})",
            **{"action": BooleanOptionalAction} if isinstance(default, bool) else value_kwargs,
        )
    return parser


def run(argv: Sequence[str]) -> None:
    """Print generated summaries, or the model's genres.

    Args:
        argv: The arguments after the command's name.
    """
    parser = _create_parser()
    arguments = parser.parse(argv)
    if not arguments.model:
        raise InputError(
            f"--model is required. Train one with `{TRAINING_COMMAND}`, "
            "then pass --model runs/ideas"
        )
    if not arguments.genre and not arguments.list_genres:
        parser.error("either --genre or --list-genres is required")
    names = [field.name for field in fields(DecodingConfig) if field.name in arguments]
    decoding = replace(DECODINGS[arguments.decoding], **{n: getattr(arguments, n) for n in names})
    count = arguments.count
    if count is None:
        count = DEFAULT_COUNT if decoding.do_sample else min(DEFAULT_COUNT, decoding.num_beams)
    if not 1 <= count <= MAX_COUNT or not 0 <= arguments.seed < 2**63:
        raise InputError(f"--count must be from 1 to {MAX_COUNT}, and --seed from 0 to 2^63")

    # Deferred: these take seconds to import, and --help and argument errors do not need them.
    import transformers

    from hf_likeability.corpora.user_data.cells import parse_genre_names
    from hf_likeability.tasks.summaries.generator import SummaryGenerator
    from hf_likeability.tasks.summaries.prompt import join_genre_words, resolve_genres

    transformers.logging.set_verbosity_error()
    generator = SummaryGenerator.open(arguments.model)
    results: Sequence[object]
    if arguments.list_genres:
        results, text = generator.genres, "\n".join(map(sanitize_text, generator.genres))
    else:
        requested = join_genre_words(arguments.genre, generator.genres)
        genres = resolve_genres(parse_genre_names(requested) or requested, generator.genres)
        summaries = generator.generate_summaries(genres, count, decoding, arguments.seed)
        results = [{"genres": genres, "seed": arguments.seed, "summary": s} for s in summaries]
        text = "\n\n".join(textwrap.fill(sanitize_text(s), LINE_WIDTH) for s in summaries)
    output = json.dumps(results, indent=2) if arguments.format == "json" else text
    with open_output(None) as stdout:
        stdout.buffer.write(f"{output}\n".encode())
