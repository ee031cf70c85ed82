import base64
import io

import numpy as np
import pytest
from manuscript_files import (
    plain_text,
    sample_chapters,
    write_docx,
    write_epub,
    write_odt,
    write_pdf,
)
from PIL import Image, ImageDraw

from hf_likeability.models.errors import InputError
from hf_likeability.reading import read_manuscript

TEXT = "It rained on the harbour all day. " * 30


def make_scan():
    image = Image.new("L", (400, 560), 240)
    text = plain_text(sample_chapters()).replace("\n", " ")
    for row in range(20):
        ImageDraw.Draw(image).text((20, 30 + 24 * row), text[60 * row :][:60], 0, font_size=13)
    return image


def make_illustration():
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (560, 400), dtype=np.uint8))


def write_with_image(path, image):
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    data = buffer.getvalue()
    match path.suffix:
        case ".html" | ".md":
            path.write_text(
                f'{TEXT}<img src="data:image/png;base64,{base64.b64encode(data).decode()}">'
            )
        case ".rtf":
            path.write_text(rf"{{\rtf1 {TEXT}{{\*\shppict{{\pict\pngblip {data.hex()}}}}}}}")
        case ".epub":
            write_epub(path, [TEXT, '<img src="a.png"/>'], members={"OPS/a.png": data})
        case ".odt":
            body = f'<text:p>{TEXT}</text:p><draw:image href="a.png"/>'
            write_odt(path, body, members={"a.png": data})
        case ".docx":
            relationships = '<R><Relationship Type="r/image" Target="a.png"/></R>'
            members = {"word/a.png": data, "word/_rels/document.xml.rels": relationships}
            write_docx(path, f"<w:p><w:r><w:t>{TEXT}</w:t></w:r></w:p>", members=members)
        case ".pdf":
            header = "q 612 0 0 792 0 0 cm BI /W 400 /H 560 /BPC 8 /CS /G /F /AHx ID"
            write_pdf(
                path, [[(72, 700, 10, TEXT[:66])], [f"{header} {image.tobytes().hex()}> EI Q"]]
            )
    return path


@pytest.mark.parametrize("suffix", [".html", ".md", ".rtf", ".epub", ".odt", ".docx", ".pdf"])
def test_a_scanned_page_is_rejected_but_an_illustration_is_not(tmp_path, suffix):
    path = tmp_path / f"book{suffix}"
    assert read_manuscript(write_with_image(path, make_illustration())).text.startswith("It rained")
    with pytest.raises(InputError, match=r"a scan.*(image 1|a\.png|\(2\))"):
        read_manuscript(write_with_image(path, make_scan()))


def test_a_scan_below_typed_text_is_rejected(tmp_path):
    header = "q 400 0 0 500 72 40 cm BI /W 400 /H 560 /BPC 8 /CS /G /F /AHx ID"
    lines = [(72, 750 - 12 * row, 10, TEXT[:66]) for row in range(9)]
    page = [*lines, f"{header} {make_scan().tobytes().hex()}> EI Q"]
    with pytest.raises(InputError, match="a scan"):
        read_manuscript(write_pdf(tmp_path / "a.pdf", [page]))
