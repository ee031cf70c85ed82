"""Reading the JSON Lines files of a dataset's local copy."""

import json
import lzma
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from hf_likeability.models.errors import InputError


def read_json_lines(path: Path, keys: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Stream a JSON Lines file.

    Args:
        path: The file, which is xz-compressed if its suffix is ".xz".
        keys: The keys to read, which every line must have.

    Yields:
        One dictionary per non-empty line, with only `keys`.

    Raises:
        InputError: If the file is unreadable or corrupt, or a line lacks one of `keys`.
    """
    try:
        with (lzma.open if path.suffix == ".xz" else open)(path, "rb") as file:
            for row in map(json.loads, filter(bytes.strip, file)):
                yield {key: row[key] for key in keys}
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    except (EOFError, lzma.LZMAError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not JSON Lines with the keys {', '.join(keys)}") from error
