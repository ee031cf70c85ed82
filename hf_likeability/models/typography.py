"""Normalizing the characters that differ between files of the same prose."""

import re
import unicodedata

import numpy as np

_INVISIBLE_CHARACTERS = "\ufeff\u00ad\u200b\u200e\u200f\u2060\x00\x1a\x7f"
_REPLACEMENTS = {
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‘’‚‛ʼ`´", "'"),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys("‒―⸺⸻", "—"),
    **dict.fromkeys(_INVISIBLE_CHARACTERS + "_*", ""),
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆſ…"},
    "æ": "ae",
    "œ": "oe",
}
_OTHER_SPACES = re.sub(r"[\S \f]", "", "".join(map(chr, range(ord("\u3000") + 1))))
_NUMBER_RANGE = re.compile(r"–(?<=\d–)(?=\d)")
_SPACED_HYPHEN = re.compile(r"-(?<![^ \n—]-)(?![^ \n—])")
_DOUBLE_HYPHEN = re.compile("--")  # a pattern finds it three times as fast as `str.replace`
# A line may break after any hyphen. "Pre- and post-war" is the only case that keeps the space.
_BROKEN_COMPOUND = re.compile(r"- (?<=\w- )(?!(?:and|or|to) )(?=\w)")
_ELLIPSIS = re.compile(r"\.(?: ?\.){2,}+")


def normalize_characters(text: str) -> str:
    """Straighten quotes, expand ligatures, and remove emphasis marks and invisible characters.

    Args:
        text: The uncleaned text.

    Returns:
        The result, in Unicode's NFC form.
    """
    text = text.replace("\u00ad\n", "")
    if "`" in text and "``" in text:  # one character is much faster to search for
        text = text.replace("``", '"').replace("''", '"')
    for character, replacement in _REPLACEMENTS.items():
        text = text.replace(character, replacement)
    return unicodedata.normalize("NFC", text)


def unwrap_paragraphs(text: str) -> str:
    """Remove the line wrapping inside paragraphs.

    Args:
        text: Paragraphs separated by form feeds.

    Returns:
        One line per paragraph, with single spaces.
    """
    for space in _OTHER_SPACES:
        text = text.replace(space, " ")
    return collapse_spaces("\n".join(map(str.strip, text.split("\f"))))


def collapse_spaces(text: str) -> str:
    """Replace consecutive spaces with one.

    Args:
        text: Any string.

    Returns:
        The result, with other whitespace unchanged.
    """
    codes = np.frombuffer(text.encode(errors="surrogatepass"), dtype=np.uint8)
    keep_mask = codes != ord(" ")
    keep_mask[1:] |= keep_mask[:-1].copy()
    keep_mask[:1] = True
    return text if keep_mask.all() else codes[keep_mask].tobytes().decode(errors="surrogatepass")


def normalize_punctuation(text: str) -> str:
    """Normalize dashes to unspaced em dashes, and ellipses to three periods.

    Args:
        text: One paragraph per line, with single spaces.

    Returns:
        The normalized text.
    """
    text, ellipses = _ELLIPSIS.subn("...", text)
    if ellipses:
        text = text.replace(" ...", "...")
    text = _DOUBLE_HYPHEN.sub("—", _NUMBER_RANGE.sub("-", text).replace("–", "—"))
    return _BROKEN_COMPOUND.sub("-", _close_dashes(_SPACED_HYPHEN.sub("—", text)))


def _close_dashes(text: str) -> str:
    first, *rest = text.split("—")
    if not rest:
        return text
    *inner, last = [chunk.lstrip(" -") for chunk in rest]
    closed = [chunk.removesuffix(" ").removesuffix("-") for chunk in (first, *filter(None, inner))]
    return "—".join([*closed, last])
