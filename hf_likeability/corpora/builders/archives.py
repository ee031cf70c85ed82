"""Reading files from a tar archive or from its extracted directory."""

import lzma
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from hf_likeability.corpora.builders.downloads import discard_download
from hf_likeability.models.errors import InputError
from hf_likeability.reading.limits import MAX_FILE_BYTES, check_size


def read_members(path: Path, pattern: re.Pattern[str]) -> Iterator[tuple[str, bytes]]:
    """Read selected files, without extracting them to disk.

    Args:
        path: A tar archive in any compression, or a directory.
        pattern: Is searched for in each file's relative POSIX path.

    Yields:
        The path and the content of each matching file.

    Raises:
        InputError: If the archive is corrupt. A corrupt download is deleted from the cache.
    """
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            name = file.relative_to(path).as_posix()
            if pattern.search(name) and file.is_file():
                yield name, file.read_bytes()
        return
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                if member.isfile() and pattern.search(member.name):
                    check_size(member.size, MAX_FILE_BYTES, member.name)
                    if stream := archive.extractfile(member):
                        yield member.name, stream.read()
    except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error) as error:
        discard_download(path)
        raise InputError(f"{path}: not a tar archive, or a corrupt one") from error
