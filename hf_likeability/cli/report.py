"""`likeability report`."""

from collections.abc import Sequence
from pathlib import Path

from hf_likeability.cli import create_parser
from hf_likeability.cli.options import add_model_options, add_one_book_option
from hf_likeability.cli.similar import add_library_option, track_indexing
from hf_likeability.models.errors import InputError
from hf_likeability.outputs import check_output_file, write_atomically


def run(argv: Sequence[str]) -> None:
    """Write a manuscript's report as a web page.

    Args:
        argv: The arguments after the command's name.
    """
    parser = create_parser("report")
    parser.add_argument("path", metavar="PATH", type=Path, help="a manuscript")
    parser.add_argument(
        "--output", metavar="FILE.html", type=Path, required=True, help="the page to write"
    )
    add_model_options(parser)
    add_one_book_option(parser)
    add_library_option(parser)
    arguments = parser.parse(argv)

    from hf_likeability.inference.saved_model import SavedModel
    from hf_likeability.reading.files import is_report
    from hf_likeability.report.page import render_report

    if arguments.output.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{arguments.output}: the report is a web page, so --output must end in .html"
        )
    check_output_file(arguments.output, "report", is_report, [arguments.path])
    model = SavedModel.find(arguments.model).load()
    genre = model.find_genre(arguments.genre)
    try:
        page = render_report(
            model,
            arguments.path,
            genre=genre,
            full_words=arguments.full_words,
            as_one_book=arguments.as_one_book,
            library=arguments.library,
            track=track_indexing,
        )
    except InputError as error:
        raise InputError(f"{arguments.path}: {error}") from error
    write_atomically(arguments.output, page)
