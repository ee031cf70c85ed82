"""`likeability app`: rank manuscripts in a browser."""

import os
from collections.abc import Sequence
from contextlib import suppress

from hf_likeability.cli import create_parser
from hf_likeability.cli.options import add_model_options
from hf_likeability.models.import_utils import require_module


def run(argv: Sequence[str]) -> None:
    """Run the command.

    Args:
        argv: The arguments after the command's name.
    """
    parser = create_parser("app")
    add_model_options(parser)
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: this computer only)"
    )
    parser.add_argument("--port", type=int, help="default: the first free port from 7860")
    arguments = parser.parse(argv)

    os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"  # Gradio reads this on import
    require_module("gradio", extra="app")
    from hf_likeability.app.server import serve_app
    from hf_likeability.app.session import Options, SessionStore
    from hf_likeability.inference.saved_model import SavedModel

    model = SavedModel.find(arguments.model).load()
    store = SessionStore(model, Options(model.find_genre(arguments.genre), arguments.full_words))
    with suppress(KeyboardInterrupt):
        serve_app(store, host=arguments.host, port=arguments.port)
