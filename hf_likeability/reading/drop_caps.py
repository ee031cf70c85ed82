"""Rejoining a drop cap that a file stores apart from the rest of its word."""

import re

DROP_CAP_PATTERN = r"[\"'“‘«—]? ?[A-ZÀ-ÞА-Я]['’]?"
# An apostrophe before a capital opens speech, as under the heading "I" or "V".
_DETACHED = re.compile(rf"\n[ \t]*+({DROP_CAP_PATTERN})[ \t\r]*+\n\s*+(?=[’']?[a-zß-ÿа-я])")
_ONE_LETTER_WORDS = "AIO"


def join_drop_caps(text: str) -> str:
    """Join each capital letter on its own line to a following line that starts in lowercase.

    Args:
        text: A reader's output.

    Returns:
        The text with those words whole.
    """
    if not _DETACHED.search(text) and not _DETACHED.match(f"\n{text[:100]}"):
        return text
    padded = f"\n{text}"

    def replace(match: re.Match[str]) -> str:
        following = padded[match.end() : match.end() + 50]
        return f"\n{match[1]}{get_drop_cap_separator(match[1], following, text)}"

    return _DETACHED.sub(replace, padded)[1:]


def get_drop_cap_separator(drop_cap: str, following: str, text: str) -> str:
    """Distinguish "A" + "fter" from "A" + "horn" by word frequencies in the book.

    Args:
        drop_cap: The capital letter, with any opening quote.
        following: The text after the drop cap.
        text: The book's text, which includes `following`.

    Returns:
        A space if the drop cap is a word by itself, or else an empty string.
    """
    match = re.match(r"\w+", following)
    if drop_cap[-1] not in _ONE_LETTER_WORDS or match is None:
        return ""
    joined_count, separate_count = (
        len(re.findall(rf"\b{word}\b", text, re.IGNORECASE))
        for word in (drop_cap[-1] + match[0], match[0])
    )
    if joined_count or separate_count > 1:
        return "" if joined_count >= separate_count - 1 else " "
    # Neither occurs elsewhere. "A" never precedes a vowel, and no word starts like "fter".
    is_word = re.match(
        r"(?:[^aeiou]|[bcfgps]l|[bcdfgptw]r|[cgpstw]h|s[cmnpqtw]r?|thr|kn|tw)[aeiouy]",
        match[0].lower(),
    )
    return " " if is_word and drop_cap[-1] != "O" else ""
