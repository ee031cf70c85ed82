"""What is and is not prose in each marked-up format."""

import pytest
from manuscript_files import write_docx, write_epub, write_odt

from hf_likeability.models.errors import InputError
from hf_likeability.reading import read_manuscript


def read_text(path, source):
    path.write_text(source, "utf-8")
    return read_manuscript(path).text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<p>un<i>like</i>ly\n to&nbsp;be<!-- no -->&shy;gin<p>Two", "unlikely to begin\n\nTwo"),
        ("<style>p{}</style><script/><nav>Home</nav><p hidden>No</p>Yes", "Yes"),
        ("<p>One<br/>Two</p><pre>a\n  b</pre>", "One\nTwo\n\na\nb"),
        ("<p>So<sup>1</sup> it<a href='#n'>[2]</a> was the 4<sup>th</sup>", "So it was the 4th"),
        ("<p>on<span class='pagenum'>[Pg 4]</span>ward<del> not</del>", "onward"),
        ("<p>A</p><aside epub:type='footnote'>B</aside><p role='doc-colophon'>C", "A"),
        ("<p><img alt='T'>he end<img alt='A picture'>", "The end"),
        ("<hgroup><h2><a href='#c'>4</a></h2><p>The Sea</p></hgroup>Text", "4 The Sea\n\nText"),
        ("<html><body><p>One</p></body></html><p>Two</p>", "One\n\nTwo"),
        ("<font>a " * 400 + "end", "a " * 400 + "end"),
    ],
    ids=range(10),
)
def test_html(tmp_path, source, text):
    assert read_text(tmp_path / "a.html", source) == text


def test_html_too_deep_to_parse_is_not_cut_short_silently(tmp_path):
    with pytest.raises(InputError, match="to the end"):
        read_text(tmp_path / "a.html", "<font>a " * 5000)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("# One {#one}\n\n*A* [b](c.html)![d](e.png)[^1]\n\n[^1]: Note", "One\n\nA b"),
        ("4. Title\n\n\tAn *indented* start\nNext", "4. Title\n\nAn indented start\nNext"),
        ("A {--bad --}{++good ++}{~~cat~>dog~~}{>>why?<<}<!-- x -->", "A good dog"),
        ("---\nIt began.\n\n---\nIt ended.", "It began.\n\nIt ended."),
        ("---\r\ntitle: a: b\r\n---\r\nText", "Text"),
    ],
)
def test_markdown(tmp_path, source, text):
    assert read_text(tmp_path / "a.md", source) == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (r"A {\f0\deleted\revauthdel1 bad }{\revised good }{\v hidden }dog", "A good dog"),
        (r"{\header Name}A{\super\chftn}{\footnote Note}{\*\annotation Why?}\line B", "A\nB"),
        (r'{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt {\ul A}}} b {\i c}', "A b c"),
        (r"caf\'e9 \u-10179?\u-8704? \\line a\cell b", "café 😀 \\line a\n\nb"),
    ],
)
def test_rtf(tmp_path, source, text):
    assert read_text(tmp_path / "a.rtf", rf"{{\rtf1\ansi {source}}}") == text


def make_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr>\n  <w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (
            f"<w:del><w:r><w:delText>bad</w:delText></w:r></w:del><w:ins>{make_run('good')}</w:ins>",
            "good",
        ),
        (
            f"<w:moveFrom>{make_run('a')}</w:moveFrom>{make_run('b')}<w:moveTo>{make_run('a')}</w:moveTo>",
            "ba",
        ),
        (
            f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{make_run('one ')}</w:p><w:p>{make_run('two')}",
            "one two",
        ),
        (
            make_run("a")
            + "<w:r><w:commentReference/><w:footnoteReference/></w:r>"
            + make_run("b"),
            "ab",
        ),
        (make_run("a", "<w:vanish/>") + make_run("b", '<w:vanish w:val="0"/>'), "b"),
        (
            f"<w:r><w:instrText>REF x</w:instrText></w:r>{make_run('a')}<w:br/>{make_run('b')}",
            "a\nb",
        ),
        (
            f'<w:pPr><w:pStyle w:val="Verzeichnis1"/></w:pPr>{make_run("One 3")}</w:p><w:p>'
            + make_run("A"),
            "A",
        ),
    ],
    ids=["changes", "move", "joined", "notes", "hidden", "field", "contents"],
)
def test_docx(tmp_path, content, text):
    assert read_manuscript(write_docx(tmp_path / "a.docx", f"<w:p>{content}</w:p>")).text == text


def test_odt_without_deletions_comments_or_notes(tmp_path):
    body = (
        "<text:tracked-changes><text:p>Deleted</text:p></text:tracked-changes>"
        "<text:p>One<text:s/>t<office:annotation><text:p>Why?</text:p></office:annotation>wo"
        "<text:note><text:note-citation>1</text:note-citation></text:note>.</text:p>"
    )
    assert read_manuscript(write_odt(tmp_path / "a.odt", body)).text == "One two."


def test_odt_with_a_password(tmp_path):
    members = {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"}
    with pytest.raises(InputError, match="password"):
        read_manuscript(write_odt(tmp_path / "a.odt", "", members=members))


def test_epub_without_navigation_or_imprint_but_with_the_contents_headings(tmp_path):
    pages = [
        "<p>All rights reserved</p>",
        "<a href='a'>The Sea</a> <a href='b'>The Land</a> <a href='c'>The Air</a>",
        "<p class='x'>THE SEA</p><p>The story.</p>",
        "<section epub:type='backmatter colophon'>Set in Caslon</section>",
    ]
    path = write_epub(
        tmp_path / "a.epub",
        pages,
        items='<item id="n" href="../nav.xhtml" properties="nav"/>',
        spine='<itemref idref="n"/>',
        guide='<reference type="copyright-page" href="page%200.xhtml"/>',
        members={"nav.xhtml": "<h1>Contents</h1><nav><a href='a'>The Sea</a></nav>"},
    )
    book = read_manuscript(path)
    assert (book.text, book.headings) == ("THE SEA\n\nThe story.", ("THE SEA",))


def test_epub_keeps_a_story_that_shares_a_file_with_the_contents(tmp_path):
    guide = '<reference type="toc" href="page%200.xhtml#toc"/>'
    path = write_epub(tmp_path / "a.epub", ["word " * 500, "end"], guide=guide)
    assert len(read_manuscript(path).text.split()) == 501


def test_epub_with_a_missing_chapter(tmp_path):
    extra = {"items": '<item id="x" href="lost.xhtml"/>', "spine": '<itemref idref="x"/>'}
    with pytest.raises(InputError, match=r"lost\.xhtml' is missing"):
        read_manuscript(write_epub(tmp_path / "a.epub", ["Text"], **extra))


def test_drm_is_an_error_but_obfuscated_fonts_are_not(tmp_path):
    def write_encrypted(name):
        members = {"META-INF/encryption.xml": f'<e><CipherReference URI="OPS/{name}"/></e>'}
        return write_epub(tmp_path / "a.epub", ["Text"], members=members)

    assert read_manuscript(write_encrypted("font.otf")).text == "Text"
    with pytest.raises(InputError, match="DRM"):
        read_manuscript(write_encrypted("page%200.xhtml"))


def test_rtf_headings_known_only_by_their_style(tmp_path):
    path = tmp_path / "a.rtf"
    path.write_text(r"{\rtf1{\stylesheet{\s1\b Heading 1;}}\pard\s1 The Sea\par\pard\s10 Text}")
    assert read_manuscript(path).headings == ("The Sea",)


@pytest.mark.parametrize(
    "line",
    [
        "He opened the <title> page.",
        "<script> was all that it said.",
        "<!-- She never closed it.",
        "<Head north> the dragon said.",
        "[Mum]: Where?",
    ],
)
def test_markdown_keeps_brackets_that_are_not_markup(tmp_path, line):
    source = f"It began.\n\n{line}\n\nIt ended."
    assert read_text(tmp_path / "a.md", source) == source


def test_markdown_drops_a_stray_nul(tmp_path):
    story = "It began, and it went on for some time. " * 40 + "It ended."
    assert read_text(tmp_path / "a.md", story + "\0") == story


def test_epub_with_a_truncated_chapter(tmp_path):
    members = {"OPS/page 0.xhtml": "<html><body><p>It beg"}
    with pytest.raises(InputError, match=r"page 0\.xhtml' is truncated"):
        read_manuscript(write_epub(tmp_path / "a.epub", ["Text"], members=members))
