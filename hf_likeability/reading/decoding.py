"""Decoding bytes to text."""

import re
from contextlib import suppress

from hf_likeability.models.errors import InputError

_ENCODINGS = ["utf_16", "utf_32", "cp1252"]
_PRESCAN_BYTES = 8192
# An XML declaration, an HTML <meta>, a Project Gutenberg header or an editor's coding comment.
_DECLARATION = re.compile(
    rb"<!--.*?-->|(?:<\?xml[^>]*encoding\s*=|<meta[^>]*charset\s*=|character set encoding:"
    rb"|-\*- coding:)[\s\"']*([\w:-]+)",
    re.IGNORECASE | re.DOTALL,
)


def decode(data: bytes) -> str:
    """Decode UTF-8, Windows-1252, or UTF-16 or UTF-32 with a byte order mark.

    Args:
        data: A file's contents.

    Returns:
        The text, without a byte order mark.

    Raises:
        InputError: If `data` is in none of these encodings.
    """
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None:
        raise InputError("not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8 text")
    return str(match)


def decode_document(data: bytes) -> str:
    """Decode a document in the character set that it declares, or else as `decode` does.

    Args:
        data: A text, Markdown or HTML file's contents.

    Returns:
        The text.
    """
    label = next(filter(None, _DECLARATION.findall(data[:_PRESCAN_BYTES])), b"utf").decode()
    if label.lower().startswith("utf"):
        return decode(data)
    # Converters often leave a stale declaration, and no legacy text is valid UTF-8 by accident.
    if not data.isascii():
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    import webencodings

    return webencodings.decode(data, webencodings.lookup(label) or "windows-1252")[0]
