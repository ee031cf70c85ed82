"""Editorial matter, containers, headings and character sets, in each format that has them."""

import unicodedata
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from manuscript_files import FORMATS, WORD_XMLNS, write_book, write_docx, write_epub, write_odt

from hf_likeability.models.errors import InputError
from hf_likeability.reading import read_manuscript, read_manuscript_bytes
from hf_likeability.reading.numbering import format_number, parse_number

CSS = (
    "<style>.h{display:none} .s{text-decoration:line-through} "
    "h2::before{content:'Chapter ' counter(c,upper-roman)}</style>"
)
DOCX_STYLES = """
<w:style w:styleId="A"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:styleId="H"><w:basedOn w:val="A"/></w:style>
<w:style w:styleId="C"><w:basedOn w:val="berschrift1"/>
<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>"""
DOCX_NUMBERING = f"""<w:numbering {WORD_XMLNS}><w:abstractNum w:abstractNumId="0">
<w:lvl w:ilvl="0"><w:numFmt w:val="upperRoman"/><w:lvlText w:val="Chapter %1"/></w:lvl>
</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>"""
ODT_STYLES = """
<style:style style:name="A" style:family="text">
<style:text-properties text:display="none"/></style:style>
<style:style style:name="H" style:family="text" style:parent-style-name="A"/>
<style:style style:name="Heading_20_1" style:family="paragraph"/>
<style:style style:name="C" style:family="paragraph" style:parent-style-name="Heading_20_1"/>
<text:list-style style:name="L"><text:list-level-style-number text:level="1"
style:num-prefix="Chapter " style:num-format="I"/></text:list-style>"""
RTF_HEADER = r"""{\rtf1\ansi{\colortbl;\red255\green255\blue255;}
{\stylesheet{\s1 heading 1;}{\s2\sbasedon1 Opener;}{\*\cs3\v Note;}}"""


@pytest.fixture
def read(tmp_path):
    def read_body(suffix, body):
        path = tmp_path / f"book.{suffix}"
        if suffix == "docx":
            members = {"word/numbering.xml": DOCX_NUMBERING}
            write_docx(path, body, styles=DOCX_STYLES, members=members)
        elif suffix == "odt":
            write_odt(path, body, styles=ODT_STYLES)
        elif suffix == "epub":
            link = '<link rel="stylesheet" href="a.css"/>'
            write_epub(path, [link + body], members={"OPS/a.css": CSS[7:-8]})
        else:
            prefix = {"rtf": RTF_HEADER, "html": CSS}.get(suffix, "")
            path.write_text(prefix + body + "}" * (suffix == "rtf"), "utf-8")
        return read_manuscript(path)

    return read_body


def make_run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def make_paragraph(content, properties=""):
    content = content if "<" in content else make_run(content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def make_hidden_docx(properties):
    return make_paragraph(make_run("The ") + make_run("no ", properties) + make_run("ferry"))


BOX = f"<w:txbxContent>{make_paragraph('The ferry')}</w:txbxContent>"
THE_FERRY = [
    ("txt", "The[a] ferry[b]\n[a]Why?\nReally?\n[b]Good."),
    ("txt", "The[AB1] ferry\n[AB1]Why?"),
    ("txt", "The %%no %%fer<!-- no -->ry{>>no<<}"),
    ("txt", "T\n\nhe ferry"),
    ("txt", "The ferry[a]\r[a]Why?"),
    ("md", "---\n# Settings\ntags:\n- a\nnotes: |\n  It is a draft.\n---\nThe ferry"),
    ("md", "%%\nno\n\nno\n%%\n[[x|The]] [[ferry]]![[map.png]] ^id"),
    ("md", "::: scene\n::::: {lang=en} :::\nThe ferry\n:::::\n:::"),
    ("md", "The ~~no~~ [no]{.deletion} <span hidden>no</span> [ferry]{.smallcaps}"),
    ("md", '+++\ntitle = "A"\n+++\nThe <![CDATA[ferry]]>'),
    *[
        (suffix, body)
        for suffix in ("html", "epub")
        for body in (
            "The <b class='h'>no</b> <b class='s'>no</b> <s>no</s> ferry",
            "The <b style='visibility:hidden'>no</b> <b style='color:#fff'>no</b> ferry",
            "<p style='font-size:0'><b style='font-size:1em'>The ferry</b></p>",
            "The <![CDATA[ferry]]>",
            "<div style='float:left'>T</div><p>he ferry</p>",
            "<svg><desc>no</desc><text>The ferry</text></svg>",
            "<p>The ferry<a id='cmnt_ref1'>[a]</a></p><div><p><a href='#cmnt_ref1'>[a]</a>no</div>",
        )
    ],
    ("docx", make_hidden_docx('<w:rStyle w:val="H"/>')),
    ("docx", make_hidden_docx("<w:strike/>")),
    ("docx", make_hidden_docx('<w:color w:val="FFFFFF"/>')),
    (
        "docx",
        make_paragraph(
            make_run("no") + make_run("The ferry", '<w:vanish w:val="0"/>'), '<w:pStyle w:val="H"/>'
        ),
    ),
    ("docx", make_paragraph("T", '<w:framePr w:dropCap="drop"/>') + make_paragraph("he ferry")),
    (
        "docx",
        make_paragraph(f"<Choice><posOffset>7</posOffset>{BOX}</Choice><Fallback>{BOX}</Fallback>"),
    ),
    ("odt", '<text:p>The <text:span text:style-name="H">no </text:span>ferry</text:p>'),
    (
        "odt",
        '<text:section text:display="none"><text:p>no</text:p></text:section><text:p>The ferry'
        '</text:p><text:p><text:hidden-paragraph text:is-hidden="true"/>no</text:p>',
    ),
    (
        "odt",
        '<text:tracked-changes><text:changed-region text:id="a"><text:deletion/>'
        "</text:changed-region></text:tracked-changes><text:p>The <text:change-start "
        'text:change-id="a"/>no <text:change-end text:change-id="a"/>ferry</text:p>',
    ),
    (
        "odt",
        "<draw:frame><draw:text-box><text:p>The ferry</text:p></draw:text-box>"
        "<svg:title>no</svg:title></draw:frame>",
    ),
    ("rtf", r"\v no\par \v0 The \deleted no\plain  {\strike no}{\cs3 no}{\cf1 no}ferry"),
    ("rtf", r"{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt The ferry}}{\shprslt The ferry}}"),
    ("rtf", r"\pard\dropcapli3 T\par\pard he ferry"),
    ("rtf", r"{\upr{no}{\*\ud{\uc2\u84??he}}}{\pict\bin2 }}} ferry"),
]


@pytest.mark.parametrize(("suffix", "body"), THE_FERRY, ids=lambda value: value[:4])
def test_only_story_text_is_read(read, suffix, body):
    assert read(suffix, body).text.strip() == "The ferry"


@pytest.mark.parametrize(
    ("suffix", "body"),
    [
        ("txt", "He saw [a] man.\n\nIt was 50% off."),
        ("txt", "[a] One option.\n[b] Another."),
        ("txt", "One.\n\n%%\n\n“Two,” she said.\n\n%%\n\nThree."),
        ("txt", "One.\n\n%% \n\n'Two,' she said.\n\n%%\n\nThree."),
        ("txt", "[Amy1] Hi.\n[Bo2] Yes?\n[Amy1] Run.\n[Bo2] Why?\n[Amy1] Now.\n\nHe ran."),
        ("txt", "I\n\n'Come in,' she said.\n\nV\n\n’Tis late."),
        ("md", "::: Can you hear me? :::\n\nShe could."),
        ("txt", "1\n\nIt began.\n\n2\n\nIt went on.\n\nAnd on.\n\n3\n\nIt ended."),
    ],
)
def test_text_that_resembles_editorial_matter_stays(read, suffix, body):
    assert read(suffix, body).text == body


def test_a_scene_without_speech_between_percent_signs_is_read(read):
    scene = "It rained on the harbour all day. " * 20
    assert read("md", f"One.\n\n%%\n\n{scene}\n\n%%\n\nThree.").text.count("harbour") == 20


@pytest.mark.parametrize(
    "scene",
    [
        "Monday: It rained.",
        "Monday:\n\tIt rained.",
        "Mum: Where?\nMe: Here.",
        "Date: May\nDear Jo,",
    ],
)
def test_a_scene_between_rules_is_not_front_matter(read, scene):
    assert read("md", f"---\n{scene}\n---\nThe end.").text == f"{scene}\n\nThe end.".replace(
        "\t", ""
    )


@pytest.mark.parametrize("suffix", [suffix for suffix in FORMATS if suffix != ".pdf"])
@pytest.mark.parametrize("step", [1, 5])
def test_typed_line_numbers_are_removed(tmp_path, suffix, step):
    lines = [f"{n} In 1914 it rained." if n % step == 0 else "It rained." for n in range(1, 31)]
    words = read_manuscript(write_book(tmp_path / f"a{suffix}", [("", lines)])).text.split()
    assert set(words) - {"It"} == {"In", "1914", "it", "rained."}


def test_page_numbers_inside_sentences_are_removed(read):
    text = read("txt", "It rained\n\n7\n\nall day\n\n8\n\nand night.").text
    assert text == "It rained all day and night."


@pytest.mark.parametrize(("rest", "expected"), [("horn", "A horn"), ("fter", "After")])
def test_a_drop_cap_may_be_a_word(read, rest, expected):
    assert read("txt", f"A\n{rest}").text == expected


def test_a_pull_quote_is_read_once(read):
    quote = "Nobody ever cried over a colander."
    box = f"<draw:frame><text:p>{quote}</text:p></draw:frame>"
    assert read("odt", f"<text:p>{quote} Yes.{box}</text:p>").text == f"{quote} Yes."


@pytest.mark.parametrize(
    ("suffix", "heading", "paragraph"),
    [
        ("html", "<h2></h2>", "<p>Text</p>"),
        ("epub", "<h2/>", "<p>Text</p>"),
        ("docx", make_paragraph("", '<w:pStyle w:val="C"/>'), make_paragraph("Text")),
        (
            "odt",
            '<text:list text:style-name="L"><text:list-item><text:p text:style-name="C"/>'
            "</text:list-item></text:list>",
            "<text:p>Text</text:p>",
        ),
        ("rtf", r"{\listtext Chapter NUMBER\tab}\pard\s2\par", r"\pard Text\par"),
    ],
    ids=lambda value: value[:4],
)
def test_inherited_and_automatically_numbered_headings(read, suffix, heading, paragraph):
    body = "".join(heading.replace("NUMBER", number) + paragraph for number in ("I", "II"))
    assert read(suffix, body).headings == ("Chapter I", "Chapter II")


@given(st.integers(1, 59), st.sampled_from(["1", "I", "One", "First"]))
def test_formatted_numbers_parse(number, number_format):
    assert parse_number(format_number(number, number_format).lower()) == number


@pytest.mark.parametrize(
    ("name", "source", "encoding"),
    [
        ("a.html", '<!-- <meta charset="gbk"> --><meta charset="koi8-r">Привет', "koi8-r"),
        ("a.html", '<meta charset="iso-8859-1">Привет', "utf-8"),
        ("a.xhtml", '<?xml version="1.0" encoding="windows-1251"?><p>Привет</p>', "cp1251"),
        ("a.txt", "Character set encoding: ISO-8859-5\nПривет", "iso8859-5"),
        ("a.rtf", "{\\rtf1\\ansi\\ansicpg1251 Привет}\x1a\0}", "cp1251"),
        ("a.rtf", r"{\rtf1{\fonttbl{\f1\fcharset128 A;}}\f1 Привет}", "cp932"),
        ("a.rtf", r"{\rtf1\mac Inés}", "mac_roman"),
        ("a.rtf", r"{\rtf1\pc Inés}", "cp437"),
    ],
)
def test_declared_character_sets(name, source, encoding):
    assert read_manuscript_bytes(name, source.encode(encoding)).text.endswith(("Привет", "Inés"))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_utf8_member_names_without_the_zip_flag(tmp_path, form):
    name = unicodedata.normalize(form, "é").encode()
    placeholder = "Q" * len(name)
    extra = {"items": '<item id="x" href="%C3%A9.html"/>', "spine": '<itemref idref="x"/>'}
    path = write_epub(tmp_path / "a.epub", [], members={f"OPS/{placeholder}.html": "Text"}, **extra)
    path.write_bytes(path.read_bytes().replace(f"/{placeholder}.".encode(), b"/" + name + b"."))
    assert read_manuscript(path).text == "Text"


@pytest.mark.parametrize(
    ("suffix", "body", "part"),
    [
        ("md", "Text ![[Chapter 2]]", "Chapter 2"),
        ("html", "Text<iframe src='two.html'></iframe>", "two.html"),
        ("html", "Text<!-- " + "more " * 99, "unclosed"),
        ("docx", make_paragraph("Text") + "<w:subDoc/>", "another document"),
        ("odt", '<text:section><text:section-source href="two.odt"/></text:section>', "two.odt"),
        ("rtf", r"Text}More text\par", "closing brace"),
    ],
    ids=lambda value: value[:9],
)
def test_an_unreadable_part_is_named(read, suffix, body, part):
    with pytest.raises(InputError, match=part):
        read(suffix, body)


def test_illustrators_are_not_authors(tmp_path):
    write = partial(write_epub, tmp_path / "a.epub", ["Text"], author="A. Poe")
    metadata = (
        '<dc:creator role="ill">B</dc:creator><dc:creator id="c">C</dc:creator>'
        '<meta property="role" refines="#c">ill</meta>'
    )
    assert read_manuscript(write(metadata=metadata)).author == "A. Poe"
    for author in ("A. Poe; illustrated by B", "A. Poe, B. Cole (Illustrator)"):
        assert read_manuscript(write(author=author)).author == "A. Poe"


def test_pages_that_a_script_reveals_are_read(read):
    body = "<p>One</p><p class='h'>Two and more</p><script>go()</script>"
    assert read("html", body).text == "One\n\nTwo and more"
