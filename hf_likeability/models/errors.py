"""The exception for errors in user input."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """An invalid file, text, argument or dataset. The message names the cause."""


def get_first_line(cause: object) -> str:
    """Shorten a library's error message.

    Args:
        cause: An exception or a message.

    Returns:
        Its first line.
    """
    return str(cause).strip().partition("\n")[0]


@contextmanager
def name_text_in_errors(index: int | None) -> Iterator[None]:
    """Prefix the message of an `InputError` with `texts[index]`.

    Args:
        index: The text's index in its batch, or None for a single text, which needs no prefix.
    """
    try:
        yield
    except InputError as error:
        if index is None:
            raise
        raise InputError(f"texts[{index}]: {error}") from error
