"""Output files: validated before any work is done, and written atomically."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hf_likeability.models.errors import InputError


def check_output_file(
    output: Path,
    output_type: str,
    is_earlier_output: Callable[[Path], bool],
    input_paths: Iterable[Path] = (),
) -> None:
    """Check that `output` is writable, and would replace only an output of the same type.

    Args:
        output: The file to write.
        output_type: What the command writes, for the error message, such as "ranking".
        is_earlier_output: Whether an existing, non-empty file is of that type.
        input_paths: The command's inputs, which are never replaced.

    Raises:
        InputError: If the file cannot be written, or must not be replaced.
    """
    if not output.parent.is_dir():
        raise InputError(f"cannot write {output}: its directory does not exist")
    if output.is_dir():
        raise InputError(f"cannot write {output}: it is a directory")
    if os.path.realpath(output) in map(os.path.realpath, input_paths):
        raise InputError(f"{output} is an input of this command: choose another --output")
    required_paths = [output] if output.exists() else []
    if not _is_stream(output):
        required_paths.append(output.resolve().parent)
    if not all(os.access(path, os.W_OK) for path in required_paths):
        raise InputError(f"cannot write {output}: permission denied")
    if output.is_file() and output.stat().st_size and not is_earlier_output(output):
        raise InputError(
            f"{output} exists and is not an earlier {output_type}: choose another --output"
        )


def write_atomically(output: Path, content: str | bytes) -> None:
    """Replace `output` with `content`, or leave it unchanged on any failure.

    Args:
        output: The file to write. Its directory must exist.
        content: Bytes, or text to encode as UTF-8.

    Raises:
        InputError: If the write fails.
    """
    with replace_atomically(output) as temporary_path:
        temporary_path.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def replace_atomically(output: Path) -> Iterator[Path]:
    """Provide a temporary file that replaces `output` if the block ends without an exception.

    A symbolic link is followed, and an existing file's permissions are preserved.

    Args:
        output: The file to write. A device or a named pipe is written directly.

    Yields:
        The path to write, a hidden file beside `output` with the same suffix.

    Raises:
        InputError: If the write fails.
    """
    if _is_stream(output):
        yield output
        return
    target = output.resolve()
    temporary_path = target.with_name(f".{os.urandom(8).hex()}.tmp{output.suffix}")
    try:
        temporary_path.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, temporary_path)
        yield temporary_path
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
        temporary_path.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror or error}") from error
    finally:
        temporary_path.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()
