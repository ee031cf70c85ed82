"""Markdown, with the extensions of pandoc, Obsidian and CriticMarkup."""

import re
from html import escape

import yaml
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

from hf_likeability.models.errors import InputError
from hf_likeability.reading.decoding import decode_document
from hf_likeability.reading.editorial import remove_inline_comments
from hf_likeability.reading.formats.html import build_from_html, parse_html
from hf_likeability.reading.limits import MAX_TEXT_BYTES
from hf_likeability.reading.manuscript import Manuscript

_FRONT_MATTER = re.compile(r"\s*(?:---|\+\+\+) *\n(.{0,10000}?)\n(?:---|\.\.\.|\+\+\+) *\n", re.S)
_ENTRY_SEPARATOR = re.compile(r"\n(?![\s\]]|- )")
_FIELD = re.compile(r"([\w-]+(?: [\w-]+){0,2}) ?[:=](?:\s+(.*))?", re.DOTALL)
_FREE_TEXT_KEY = re.compile(r"(?i:subtitle|description|summary|synopsis|abstract)|notes?|rights")
_MAX_VALUE_WORDS = 12
_EMBED = re.compile(r"!\[\[([^\[\]\n|#]*)[^\[\]\n]*\]\]")
_STYLE_OR_SCRIPT = re.compile(r"^<(style|script)\b(?:(?!<\1).)*?</\1>", re.DOTALL | re.MULTILINE)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
# Each pattern is applied only if the source contains its literal.
_REWRITES = (
    ("[[", r"\[\[(?:[^\[\]\n|]*\|)?([^\[\]\n]+)\]\]", r"\1"),  # wikilinks
    ("]{", r"\[([^\[\]]*)\]\{\.([\w-]+)[^{}]*\}", r'<span class="\2">\1</span>'),  # pandoc spans
    ("]{", r"\[([^\[\]]*)\]\{#[^{}]*\}", r"\1"),
    ("{", r"\{[#.][a-zA-Z][^{}\n]*\}", ""),  # pandoc attributes
    (":::", r"^:{3,}+ *+(?:\{[^{}\n]*\}|[\w-]+)?[ :]*$", ""),  # pandoc fenced divs
    ("==", r"==(?=[^\s=])([^=\n]+)==", r"\1"),  # highlights
    (" ^", r" \^[\w-]+$", ""),  # block ids
    ("[!", r"^> ?\[!(?i:todo|comment)\].*(?:\n>.*)*|(?<=^> )\[!\w+\][+-]?", ""),  # callouts
    # After a sentence, "---" is a scene break and not a heading's underline.
    ("\n---", r"(?<=[.,!?\"”’…])\n(?=---+ *$)", "\n\n"),
    # "[Mum]: Where?" has the form of a link definition, but no address.
    ("]:", r"^\[(?=[^\[\]^\n]+\]:(?!\s*(?:<>|\S*(?:[/#]|\w\.\w))))", r"\\["),
    # Any other angle bracket is literal text, which an HTML parser would consume.
    (
        "<",
        r"(?i)<(?!/?(?:a|aside|b|blockquote|br|center|del|details|div|em|fig(?:ure|caption)|font"
        r"|h[1-6r]|i|img|ins|mark|p|pre|s|section|small|span|strike|strong|su[bp]|summary|table"
        r"|t[dhr]|tbody|thead|u)(?:\s+(?:hidden\b|[\w:-]+=)[^<>]*)?\s*/?>|\w+://[^<>\s]+>|>)",
        "&lt;",
    ),
)


def read_document(data: bytes) -> Manuscript:
    """Read a Markdown file.

    Args:
        data: The file's contents.

    Returns:
        The text and its headings, with the title and author in its front matter.
    """
    source, fields = _split_front_matter("\n".join(decode_document(data).splitlines()))
    # CommonMark would render NUL as a replacement character.
    source = remove_inline_comments(source.replace("\0", ""), MAX_TEXT_BYTES)
    for target in _EMBED.findall(source):
        if not re.search(r"\.(?!md$)\w{3,4}$", target):
            raise InputError(f"incomplete: part of its text is in another note, {target!r}")
    styles = "".join(match[0] for match in _STYLE_OR_SCRIPT.finditer(source))
    source = _STYLE_OR_SCRIPT.sub("", _EMBED.sub("", source))
    source = _CDATA.sub(lambda match: escape(match[1]), source)
    for literal, pattern, replacement in _REWRITES:
        if literal in source:
            source = re.sub(pattern, replacement, source, flags=re.MULTILINE)
    # In a novel an indented paragraph is not code, and "4. Title" must keep its number.
    parser = MarkdownIt("commonmark", {"breaks": True}).disable(["code", "list"])
    parser.enable(["table", "strikethrough"]).use(footnote_plugin)
    root = parse_html(styles + parser.render(source))
    authors = fields.get("author") or fields.get("authors")
    return build_from_html(root, _format_field(fields.get("title")), _format_field(authors))


def _split_front_matter(source: str) -> tuple[str, dict[str, object]]:
    match = _FRONT_MATTER.match(source)
    if match is None or not _is_metadata(match[1]):
        return source, {}
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = None
    items = fields.items() if isinstance(fields, dict) else ()
    return source[match.end() :], {str(key).lower(): value for key, value in items}


def _is_metadata(block: str) -> bool:
    """Distinguish front matter from a scene between two rules, such as "Monday: It rained."."""
    entries = _ENTRY_SEPARATOR.split(re.sub(r"(?m)^(#.*|\[[\w.]+\])$", "", block).strip())
    fields = [match.groups("") for entry in entries if (match := _FIELD.fullmatch(entry))]
    if len(fields) < len(entries):
        return False
    prose_count = sum(
        value.rstrip().endswith(tuple(".!?”…")) or len(value.split()) > _MAX_VALUE_WORDS
        for key, value in fields
        if not _FREE_TEXT_KEY.fullmatch(key)
    )
    has_title = any(key.lower() in ("title", "author", "tags") for key, _ in fields)
    return has_title or 2 * prose_count < len(fields)


def _format_field(value: object) -> str:
    values = value if isinstance(value, list) else [value]
    names = (item.get("name") if isinstance(item, dict) else item for item in values)
    return ", ".join(name for name in names if isinstance(name, str))
