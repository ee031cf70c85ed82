"""Small writers of every manuscript format.

`write_book(path, chapters)` chooses by suffix; `chapters` is a list of (heading, paragraphs).
The other writers take raw markup, for tests of one format.
"""

import random
import textwrap
import zipfile
from html import escape

FORMATS = (".txt", ".md", ".html", ".epub", ".docx", ".odt", ".rtf", ".pdf")

_DUBLIN_CORE = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
WORD_XMLNS = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_OPEN_DOCUMENT = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "meta", "style", "draw", "fo", "svg")
)
_SUBJECTS = ("Marta", "The ferryman", "Her brother", "Old Zoë", "The well-known doctor", "Nobody")
_PREDICATES = ("carried", "had forgotten", "looked for", "didn’t want", "mended", "was afraid of")
_OBJECTS = ("the lantern", "a letter", "the green boat", "his father’s coat", "the last apples")
_ADVERBIALS = (
    "before dawn",
    "in the rain",
    "all that winter",
    "at the café",
    "as the tide went out",
)


def sample_chapters(chapters=3, paragraphs=12, seed=0):
    """Invent English prose, about 35 words a paragraph."""
    choose = random.Random(seed).choice

    def make_sentence():
        return " ".join(choose(words) for words in (_SUBJECTS, _PREDICATES, _OBJECTS, _ADVERBIALS))

    def make_paragraph():
        opening = choose(
            (f"“{make_sentence()},” she said.", f"{make_sentence()}—and it was not enough.")
        )
        return " ".join([opening, *(f"{make_sentence()}." for _ in range(choose((1, 2, 3))))])

    return [
        (f"Chapter {number}", [make_paragraph() for _ in range(paragraphs)])
        for number in range(1, chapters + 1)
    ]


def plain_text(chapters):
    return _render_markup(chapters, "{}\n\n", "{}\n\n", str).strip()


def write_book(path, chapters=None, *, title="", author=""):
    chapters = sample_chapters() if chapters is None else chapters
    path.parent.mkdir(parents=True, exist_ok=True)
    match path.suffix.lower():
        case ".txt":
            path.write_text(plain_text(chapters), "utf-8")
        case ".md":
            body = _render_markup(chapters, "# {}\n\n", "{}\n\n", str)
            path.write_text(f"---\ntitle: {title!r}\nauthor: {author!r}\n---\n{body}", "utf-8")
        case ".html":
            head = f'<title>{escape(title)}</title><meta name="author" content="{escape(author)}">'
            path.write_text(
                f"<html><head>{head}</head><body>{_render_html(chapters)}</body>", "utf-8"
            )
        case ".epub":
            write_epub(
                path, [_render_html([chapter]) for chapter in chapters], title=title, author=author
            )
        case ".docx":
            run = "<w:r><w:t>{}</w:t></w:r></w:p>"
            heading = '<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr>' + run
            write_docx(
                path, _render_markup(chapters, heading, "<w:p>" + run), title=title, author=author
            )
        case ".odt":
            body = _render_markup(chapters, "<text:h>{}</text:h>", "<text:p>{}</text:p>")
            write_odt(path, body, title=title, author=author)
        case ".rtf":
            body = _render_markup(
                chapters, "\\pard\\outlinelevel0 {}\\par\n", "\\pard {}\\par\n", _escape_rtf
            )
            info = rf"{{\info{{\title {_escape_rtf(title)}}}{{\author {_escape_rtf(author)}}}}}"
            path.write_text(rf"{{\rtf1\ansi{info}{body}}}", "ascii")
        case ".pdf":
            write_pdf(path, _typeset_pages(chapters), title=title, author=author)
        case suffix:
            raise ValueError(f"no writer for {suffix}")
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return path


def write_epub(
    path, pages, *, title="", author="", items="", spine="", guide="", metadata="", members=None
):
    """Write `pages` as "page 0.xhtml" and so on, with the manifest in the opposite order."""
    numbers = range(len(pages))
    items += "".join(f'<item id="p{n}" href="page%20{n}.xhtml"/>' for n in reversed(numbers))
    spine += "".join(f'<itemref idref="p{n}"/>' for n in numbers)
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="OPS/book.opf"/></container>',
        "OPS/book.opf": f'<package xmlns="http://www.idpf.org/2007/opf" {_DUBLIN_CORE}>'
        f"<metadata>{_render_metadata(title, author)}{metadata}</metadata>"
        f"<manifest>{items}</manifest>"
        f"<spine>{spine}</spine><guide>{guide}</guide></package>",
    }
    for n in reversed(numbers):
        book[f"OPS/page {n}.xhtml"] = f"<html><head><title/></head><body>{pages[n]}</body></html>"
    return write_zip(path, book | (members or {}))


def write_docx(path, body, *, title="", author="", prolog="", styles="", members=None):
    styles += "".join(
        f'<w:style w:styleId="{key}"><w:name w:val="{name}"/></w:style>'
        for key, name in (("berschrift1", "heading 1"), ("Verzeichnis1", "toc 1"))
    )
    document = {
        "_rels/.rels": "<Relationships>"
        '<Relationship Type="r/officeDocument" Target="word/document.xml"/>'
        '<Relationship Type="r/core-properties" Target="docProps/core.xml"/></Relationships>',
        "word/document.xml": f"{prolog}<w:document {WORD_XMLNS}>"
        f"<w:body>{body}</w:body></w:document>",
        "word/styles.xml": f"<w:styles {WORD_XMLNS}>{styles}</w:styles>",
        "docProps/core.xml": f"<core {_DUBLIN_CORE}>{_render_metadata(title, author)}</core>",
    }
    return write_zip(path, document | (members or {}))


def write_odt(path, body, *, title="", author="", styles="", members=None):
    document = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": f"<office:document-content {_OPEN_DOCUMENT}>"
        f"<office:automatic-styles>{styles}"
        "</office:automatic-styles><office:body><office:text>"
        f"{body}</office:text></office:body></office:document-content>",
        "meta.xml": f"<office:meta {_OPEN_DOCUMENT} {_DUBLIN_CORE}>"
        f"{_render_metadata(title, 'An Editor')}"
        f"<meta:initial-creator>{escape(author)}</meta:initial-creator></office:meta>",
    }
    return write_zip(path, document | (members or {}))


def write_pdf(path, pages, *, title="", author="", trailer=""):
    """Write pages, in Courier. Each is a list of (x, y, size, text) or of content stream source."""
    kids = " ".join(f"{5 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>",
        f"<</Title<{title.encode('utf-16').hex()}>/Author<{author.encode('utf-16').hex()}>>>",
    ]
    for n, page in enumerate(pages):
        stream = "\n".join(item if isinstance(item, str) else _draw_text(*item) for item in page)
        objects += [
            f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents {6 + 2 * n} 0 R>>",
            f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
        ]
    content, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, source in enumerate(objects, 1):
        table += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{source}\nendobj\n"
    size = len(objects) + 1
    path.write_bytes(
        f"{content}xref\n0 {size}\n{table}trailer\n<</Size {size}/Root 1 0 R/Info 4 0 R{trailer}>>"
        f"\nstartxref\n{len(content)}\n%%EOF".encode("ascii")
    )
    return path


def _draw_text(x, y, size, text):
    return f"BT /F {size} Tf {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET"


def _typeset_pages(chapters):
    """Set indented paragraphs under a running head and over a page number."""
    pages = []
    for heading, paragraphs in chapters:
        lines = [(72, 16, heading)] if heading else []
        for paragraph in paragraphs:
            for line in textwrap.wrap(paragraph, 70, initial_indent="   "):
                lines.append((90 if line.startswith(" ") else 72, 10, line.strip()))
        for start in range(0, len(lines), 30):
            body = enumerate(lines[start : start + 30])
            pages.append([(x, 700 - 20 * row, size, text) for row, (x, size, text) in body])
    for number, page in enumerate(pages if len(pages) > 1 else [], 1):
        page[:] = [(72, 750, 10, "Surname / RUNNING HEAD"), *page, (300, 40, 10, str(number))]
    return pages or [[]]


def _render_markup(chapters, heading_template, paragraph_template, quote=escape):
    return "".join(
        (heading_template.format(quote(heading)) if heading else "")
        + "".join(paragraph_template.format(quote(paragraph)) for paragraph in paragraphs)
        for heading, paragraphs in chapters
    )


def _render_html(chapters):
    return _render_markup(chapters, "<h2>{}</h2>\n", "<p>{}</p>\n")


def _escape_rtf(text):
    return "".join(c if c.isascii() and c not in "\\{}" else rf"\u{ord(c)}?" for c in text)


def _render_metadata(title, author):
    return f"<dc:title>{escape(title)}</dc:title><dc:creator>{escape(author)}</dc:creator>"
