"""Plain text."""

from hf_likeability.reading.decoding import decode_document
from hf_likeability.reading.editorial import MAX_SHORT_COMMENT_LENGTH, remove_inline_comments
from hf_likeability.reading.manuscript import Manuscript


def read_document(data: bytes) -> Manuscript:
    """Read a text file.

    Args:
        data: The file's contents.

    Returns:
        The text with its line breaks, and without inline comments.
    """
    text = decode_document(data)
    if "\n" not in text:  # classic Mac OS line endings
        text = text.replace("\r", "\n")
    return Manuscript(remove_inline_comments(text, MAX_SHORT_COMMENT_LENGTH))
