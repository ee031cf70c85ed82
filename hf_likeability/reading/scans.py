"""Detecting images of text, which would otherwise be omitted from a book without notice."""

import io
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from hf_likeability.models.errors import InputError

WORDS_PER_PAGE = 300
# The fraction of a book that may be unreadable: a copyright page or a facsimile, not a scene.
MAX_UNREADABLE_FRACTION = 0.03
# Above this fraction of pages, images with no text beside them are not just illustrations.
MAX_IMAGE_PAGE_FRACTION = 0.2
ILLUSTRATION_ADVICE = "or, if they are illustrations, save a copy without them"
ANALYSIS_HEIGHT = 800

_MIN_TEXT_LINES = 6
_MIN_IMAGE_SIDE = 200
_MAX_IMAGE_PIXELS = 80_000_000
_WORDS_PER_LINE = 10
_MAX_LISTED_NAMES = 10


def count_text_lines(pixels: np.ndarray) -> int:
    """Count lines of print in an image, from the row profile of a vertical strip.

    Args:
        pixels: A grayscale image about `ANALYSIS_HEIGHT` pixels high.

    Returns:
        The number of lines, or 0 for an illustration or a title page.
    """
    height, width = pixels.shape
    # A narrow strip keeps the lines of a skewed scan apart.
    strip = pixels[:, width // 5 : width // 2]
    if not strip.size:
        return 0
    is_ink = strip < 0.75 * np.median(strip)
    transitions = np.count_nonzero(is_ink[:, 1:] != is_ink[:, :-1], axis=1)
    edges = np.flatnonzero(np.diff(transitions >= 6, prepend=False, append=False))
    heights = edges[1::2] - edges[::2]
    heights = heights[heights >= 3]
    if len(heights) < _MIN_TEXT_LINES:
        return 0
    median = np.median(heights)
    is_line = (heights > 0.5 * median) & (heights < 1.8 * median) & (heights < height / 12)
    is_regular = is_line.sum() >= _MIN_TEXT_LINES and heights[is_line].sum() > 0.7 * heights.sum()
    return int(is_line.sum()) if is_regular else 0


def check_images(images: Mapping[str, Callable[[], bytes]], text: str) -> None:
    """Raise `InputError` if a material fraction of a book is in images of text.

    Args:
        images: For each embedded image's name, a function that returns its contents.
        text: The text that was read.
    """
    max_word_count = MAX_UNREADABLE_FRACTION * text.count(" ")
    if len(images) * WORDS_PER_PAGE <= max_word_count:
        return
    line_counts = {name: _count_lines_in_file(read()) for name, read in images.items()}
    names = [name for name, line_count in line_counts.items() if line_count]
    if sum(line_counts.values()) * _WORDS_PER_LINE > max_word_count:
        raise InputError(f"partly a scan: its text in {format_names(names)} is an image; run OCR")


def format_names(names: Sequence[str]) -> str:
    """Format a list for an error message.

    Args:
        names: At least one page number or image name.

    Returns:
        A phrase such as "3, 4 and 7", truncated if the list is long.
    """
    *leading, last = names[:_MAX_LISTED_NAMES]
    if len(names) > _MAX_LISTED_NAMES:
        leading, last = [*leading, last], f"{len(names) - _MAX_LISTED_NAMES} more"
    return f"{', '.join(leading)} and {last}" if leading else last


def _count_lines_in_file(data: bytes) -> int:
    from PIL import Image

    formats = ("PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP")
    try:
        with Image.open(io.BytesIO(data), formats=formats) as image:
            if min(image.size) < _MIN_IMAGE_SIDE or image.width * image.height > _MAX_IMAGE_PIXELS:
                return 0
            image.draft("L", (ANALYSIS_HEIGHT // 2, ANALYSIS_HEIGHT))
            grayscale = image.convert("RGBA").convert("L")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return 0  # a vector or damaged image, which no reader can see either
    grayscale.thumbnail((2 * ANALYSIS_HEIGHT, ANALYSIS_HEIGHT))
    return count_text_lines(np.asarray(grayscale))
