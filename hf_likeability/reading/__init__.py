"""From a user's files to text, title, author and chapters."""

from hf_likeability.reading.chapter_directory import find_chapter_files, read_as_one_book
from hf_likeability.reading.chapters import Chapter, split_chapters
from hf_likeability.reading.decoding import decode
from hf_likeability.reading.discovery import find_manuscripts
from hf_likeability.reading.files import SUFFIXES, read_manuscript, read_manuscript_bytes
from hf_likeability.reading.manuscript import Manuscript

__all__ = [
    "SUFFIXES",
    "Chapter",
    "Manuscript",
    "decode",
    "find_chapter_files",
    "find_manuscripts",
    "read_as_one_book",
    "read_manuscript",
    "read_manuscript_bytes",
    "split_chapters",
]
