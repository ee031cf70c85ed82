"""The traversal from an element tree to paragraphs, shared by HTML, DOCX and ODT."""

from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache

from lxml import etree

from hf_likeability.reading.manuscript import Paragraph, ParagraphBuilder

type Element = etree._Element


class Role(Enum):
    """How an element contributes to the text."""

    INLINE = auto()
    PARAGRAPH = auto()
    HEADING = auto()
    PREFORMATTED = auto()
    RUN_IN = auto()  # a paragraph that continues into the next one
    TEXT_BOX = auto()
    SKIP = auto()


_BLOCK_ROLES = (Role.PARAGRAPH, Role.HEADING, Role.PREFORMATTED, Role.RUN_IN)


def get_local_name(element: Element) -> str:
    """Get a tag without its namespace.

    Args:
        element: An XML or HTML element.

    Returns:
        The tag's local name.
    """
    return _strip_namespace(element.tag)


def get_attribute(element: Element | None, name: str) -> str:
    """Get an attribute in any namespace.

    Args:
        element: An XML element, or None.
        name: The attribute's local name.

    Returns:
        Its value, or an empty string if it is missing.
    """
    for key, value in () if element is None else element.items():
        if _strip_namespace(key) == name:
            return value
    return ""


def extract_paragraphs(
    root: Element,
    get_role: Callable[[Element], Role | str],
    get_label: Callable[[Element], str],
) -> list[Paragraph]:
    """Collect the paragraphs under an element.

    Args:
        root: The element to traverse. Its own role is ignored.
        get_role: Returns an element's role, or a string that replaces the whole element.
        get_label: Returns a block's automatic number. It is called in document order.

    Returns:
        The paragraphs in reading order.
    """
    builder = ParagraphBuilder()
    chunks = builder.chunks
    roles: list[Role | str] = []
    heading_depth = preformatted_depth = 0
    is_running_in = False
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "start":
            role = get_role(element) if roles else Role.INLINE
            roles.append(role)
            if role is Role.SKIP or role is Role.TEXT_BOX or isinstance(role, str):
                if role is Role.TEXT_BOX:
                    builder.add_text_box(extract_paragraphs(element, get_role, get_label))
                elif isinstance(role, str):
                    chunks.append(role)
                walk.skip_subtree()
                continue
            step, text = 1, element.text
        else:
            role = roles.pop()
            step, text = -1, element.tail if roles else None
        if role in _BLOCK_ROLES:
            if heading_depth + step * (role is Role.HEADING) and heading_depth:
                chunks.append(" ")  # a number and a title inside one heading stay together
            elif not is_running_in and not (role is Role.RUN_IN and step < 0):
                builder.end_paragraph(heading_depth > 0)
            is_running_in = role is Role.RUN_IN and step < 0
            heading_depth += step * (role is Role.HEADING)
            preformatted_depth += step * (role is Role.PREFORMATTED)
            if step > 0:
                builder.label = get_label(element) or builder.label
        if text:
            chunks.append(text if preformatted_depth else text.replace("\n", " "))
    builder.end_paragraph()
    return builder.paragraphs


@lru_cache(maxsize=1024)
def _strip_namespace(name: object) -> str:
    return str(name).rpartition("}")[2]
