"""Short stories from r/WritingPrompts, ranked by their upvotes within each prompt."""

import html
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

import pandas as pd
from datasets import ClassLabel, Features, Value

from hf_likeability.corpora import LABELS, SPLITS, WRITINGPROMPTS
from hf_likeability.corpora.builders.archives import read_members
from hf_likeability.corpora.builders.dataset_directory import (
    DEFAULT_CONFIG,
    check_output,
    write_dataset,
)
from hf_likeability.corpora.builders.downloads import fetch_source, fetch_upstream
from hf_likeability.corpora.builders.hashed_splits import get_hashed_split
from hf_likeability.corpora.builders.json_lines import read_json_lines
from hf_likeability.corpora.duplicates import compute_fingerprint, group_duplicates
from hf_likeability.corpora.leaks import separate_duplicates
from hf_likeability.corpora.storage import BOOK_FEATURES, Row
from hf_likeability.models.errors import InputError
from hf_likeability.reading import decode

UPSTREAM = (
    "https://github.com/agervase/textmining_finalproject/archive/"
    "9b7224fba9cf28ce2c983509ffeebca600443941.tar.gz"
)
LOCAL_COPY = "stories/writingprompts.jsonl.xz"
MIN_WORDS = 300
FEATURES = Features(
    {**BOOK_FEATURES, "label": ClassLabel(names=list(LABELS)), "upvotes": Value("int64")}
)

_STORY_FILE = re.compile(r"(?:^|/)(prompt\d+)_\d+_(-?\d+)\.txt$")
# Popular stories gain notes such as "Edit: thanks for the gold", which would leak the target.
_EDIT_NOTE = re.compile(
    r"^\W*(?:edit|eta|update|a/n|author'?s note)\b\W*\d*\s*[:.-]"
    r"|\bthank(?:s| you)\b.{0,60}\b(?:gold|silver|reading|feedback|kind stranger)\b",
    re.IGNORECASE,
)
_PROMOTION = re.compile(
    r"(?<![\w/])/?[ru]/\w|https?://|\b(?:upvot|subreddit|reddit|gilded)", re.IGNORECASE
)
_RULE = re.compile(r"^\s*(?:[-_*=~\\] ?){3,}$", re.MULTILINE)
_MARKUP = re.compile(r"[*^\\\u200b]|~~|^[ \t]*(?:>+|#+) *", re.MULTILINE)
_MAX_NOTE_WORDS = 80


def build_dataset(output_directory: Path, source: str | Path | None = None) -> None:
    """Build the dataset.

    Args:
        output_directory: Receives the Parquet files and the card.
        source: Upstream's archive, its directory or URL, or a cleaned JSON Lines copy. By default,
            the copy in HF_LIKEABILITY_DATA, or a download.
    """
    check_output(output_directory, WRITINGPROMPTS)
    path = fetch_source(source) if source else fetch_upstream(UPSTREAM, LOCAL_COPY)
    is_copy = ".jsonl" in path.suffixes
    rows = read_json_lines(path, ("text", "score", "group")) if is_copy else _read_upstream(path)
    stories = pd.DataFrame(rows).rename(columns={"score": "upvotes"})
    if stories.empty:
        raise InputError(f"{path}: holds no stories such as data/texts/prompt000_000_12.txt")
    # Upstream's file names and order give the position in the thread, which predicts the upvotes.
    stories["id"] = [sha256(text.encode()).hexdigest()[:12] for text in stories.text]
    stories = stories.sort_values(["id", "upvotes"]).drop_duplicates("id", keep="last")
    stories["author"] = stories.group.astype(str)
    upvotes = stories.groupby("author").upvotes
    stories["rating"] = (upvotes.rank() - 0.5) / upvotes.transform("size")
    stories["label"] = (stories.rating >= 0.5).astype(int)
    stories["source"] = WRITINGPROMPTS
    stories["split"] = separate_duplicates(
        group_duplicates([compute_fingerprint(text) for text in stories.text]),
        stories.author.tolist(),
        [get_hashed_split(prompt) for prompt in stories.author],
    )
    parts = {
        split: [
            {column: story.get(column) for column in FEATURES}
            for story in stories[stories.split == split].to_dict("records")
        ]
        for split in SPLITS
    }
    card_fields = {
        "stories": f"{sum(map(len, parts.values())):,}",
        "prompts": f"{stories.author.nunique():,}",
        "upstream": UPSTREAM,
        **{split: f"{len(part):,}" for split, part in parts.items()},
    }
    write_dataset(output_directory, WRITINGPROMPTS, {DEFAULT_CONFIG: parts}, FEATURES, card_fields)


def clean_story(markdown: str) -> str:
    """Remove a story's markup, and its author's notes and footer.

    Args:
        markdown: The Reddit comment.

    Returns:
        Plain text, with a blank line between paragraphs.
    """
    text = html.unescape(html.unescape(markdown)).replace("\r\n", "\n")
    sections = _RULE.split(text)
    if len(sections) > 1 and _is_note(sections[-1], _PROMOTION):
        sections.pop()
    paragraphs = map(str.strip, re.split(r"\n\s*\n", _MARKUP.sub("", "\n\n".join(sections))))
    return "\n\n".join(p for p in paragraphs if p and not _is_note(p, _PROMOTION, _EDIT_NOTE))


def _is_note(text: str, *patterns: re.Pattern[str]) -> bool:
    """A long passage that matches is part of the story."""
    return len(text.split()) <= _MAX_NOTE_WORDS and any(p.search(text) for p in patterns)


def _read_upstream(path: Path) -> Iterator[Row]:
    for name, content in read_members(path, _STORY_FILE):
        [(prompt, upvotes)] = _STORY_FILE.findall(name)
        text = clean_story(decode(content))
        if len(text.split()) >= MIN_WORDS:
            yield {"text": text, "score": int(upvotes), "group": prompt}
