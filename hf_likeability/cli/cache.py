"""`likeability cache`."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from hf_likeability.cli import create_parser


def run(argv: Sequence[str]) -> None:
    """List the cached files with their sizes, and delete them with `--clear`.

    Args:
        argv: The arguments after the command's name.
    """
    parser = create_parser("cache")
    parser.add_argument(
        "--clear",
        action="store_true",
        help="delete every copy of a manuscript, and all cached results and embeddings",
    )
    parser.add_argument(
        "--downloads", action="store_true", help="include the public datasets' downloads"
    )
    arguments = parser.parse(argv)
    from hf_likeability.corpora.cache_files import find_cache_paths  # slow to import

    total_bytes = 0
    for path in dict.fromkeys(find_cache_paths(include_downloads=arguments.downloads)):
        byte_count = _measure_size(path)
        total_bytes += byte_count
        if arguments.clear and path.is_dir():
            shutil.rmtree(path.resolve())
        if arguments.clear:
            path.unlink(missing_ok=True)
        if byte_count:
            print(f"{byte_count / 1e6:10,.1f} MB  {path}")
    print(f"{total_bytes / 1e6:10,.1f} MB  {'deleted' if arguments.clear else 'in total'}")


def _measure_size(path: Path) -> int:
    return sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())
