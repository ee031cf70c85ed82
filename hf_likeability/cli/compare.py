"""`likeability compare`."""

import re
from collections.abc import Sequence
from pathlib import Path

from hf_likeability.cli import create_parser
from hf_likeability.cli.console import open_output
from hf_likeability.cli.options import (
    add_model_options,
    add_one_book_option,
    add_output_options,
    resolve_output_format,
)
from hf_likeability.models.errors import InputError
from hf_likeability.outputs import check_output_file

_FORMATS = {".txt": "table", ".json": "json", ".html": "html", ".htm": "html"}
_SIGNATURE = re.compile(rb'Draft 1: .+\nDraft 2: .+\n\n.+\.\n|\{\n  "drafts": \[')
_SIGNATURE_BYTES = 10_000


def run(argv: Sequence[str]) -> None:
    """Compare two drafts, and write a table, JSON or a web page.

    Args:
        argv: The arguments after the command's name.
    """
    parser = create_parser("compare")
    parser.add_argument("before", type=Path, metavar="DRAFT_1", help="the earlier draft")
    parser.add_argument("after", type=Path, metavar="DRAFT_2", help="the later draft")
    add_model_options(parser)
    add_one_book_option(parser)
    add_output_options(parser, _FORMATS)
    arguments = parser.parse(argv)
    output_format = resolve_output_format(arguments, _FORMATS)
    paths = (arguments.before, arguments.after)
    if arguments.output:
        check_output_file(arguments.output, "comparison", _is_comparison, paths)

    from hf_likeability.inference.saved_model import SavedModel
    from hf_likeability.inference.submissions import Submission
    from hf_likeability.report.drafts import compare_drafts

    manuscripts = []
    for path in paths:
        try:
            manuscripts.append(Submission(path, as_one_book=arguments.as_one_book).read())
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    model = SavedModel.find(arguments.model).load()
    comparison = compare_drafts(
        model,
        *manuscripts,
        names=list(map(str, paths)),
        genre=model.find_genre(arguments.genre),
        full_words=arguments.full_words,
    )
    with open_output(arguments.output) as file:
        if output_format == "json":
            from hf_likeability.inference.formats import to_json

            file.buffer.write(to_json(comparison))
        elif output_format == "html":
            from hf_likeability.report.rendering import render_comparison

            file.buffer.write(render_comparison(comparison).encode())
        else:
            from hf_likeability.report.draft_tables import print_comparison

            print_comparison(comparison, file)


def _is_comparison(path: Path) -> bool:
    from hf_likeability.reading.files import is_report

    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(_SIGNATURE_BYTES))) or is_report(path)
