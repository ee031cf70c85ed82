"""Size limits for manuscripts. War and Peace is 3.3 MB of text."""

from hf_likeability.models.errors import InputError

MB = 1_000_000
MAX_FILE_BYTES = 200 * MB
MAX_UNPACKED_BYTES = 100 * MB
MAX_TEXT_BYTES = 30 * MB
MAX_PDF_PAGES = 20_000


def check_size(size: int, limit: int, description: str) -> None:
    """Raise `InputError` if `size` exceeds `limit`.

    Args:
        size: The actual size in bytes.
        limit: The maximum size in bytes.
        description: What the limit applies to, for the error message.
    """
    if size > limit:
        raise InputError(f"too large: the limit for {description} is {limit // MB} MB")
