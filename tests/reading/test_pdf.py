from concurrent.futures import ThreadPoolExecutor

import pytest
from manuscript_files import plain_text, sample_chapters, write_book, write_pdf

from hf_likeability.models.errors import InputError
from hf_likeability.reading import read_manuscript
from hf_likeability.reading.formats import pdf

GRAY_IMAGE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def make_page(*lines):
    return [(72, 700 - 12 * row, 10, text) for row, text in enumerate(lines)]


def read_text(tmp_path, *pages):
    return read_manuscript(write_pdf(tmp_path / "a.pdf", pages)).text


def test_split_words_are_joined_and_compounds_keep_their_hyphen(tmp_path):
    first = make_page(
        "Her son-in-law had a lantern. The lan-", "tern was lit by her son-in-", "law in Novem-"
    )
    text = read_text(
        tmp_path, [*first, (300, 40, 10, "1")], [*make_page("ber."), (300, 40, 10, "2")]
    )
    assert (
        text == "Her son-in-law had a lantern. The lantern was lit by her son-in-law in November."
    )


def test_hyphens_stay_in_a_book_that_splits_no_words(tmp_path):
    assert (
        read_text(tmp_path, make_page("It was a wind-", "swept place."))
        == "It was a wind-swept place."
    )


def test_alternating_heads_and_a_chapter_page_numbered_at_the_foot(tmp_path):
    words = ["one", "two", "three", "four", "five"]
    pages = [make_page(word) for word in words]
    pages[0].append((300, 40, 10, "11"))
    for index, head in enumerate(["12 AUTHOR", "THE SEA 13", "14 AUTHOR", "THE LAND 15"], 1):
        pages[index].append((72, 750, 10, head))
    assert read_text(tmp_path, *pages).split() == words


def test_chapter_numbers_at_the_top_of_pages_are_not_page_numbers(tmp_path):
    lines = [("1", "Aa."), ("Bb.", "Cc."), ("2", "Dd."), ("Ee.", "Ff."), ("3", "Gg.")]
    text = read_text(tmp_path, *(make_page(*pair) for pair in lines))
    assert text.split() == [line for pair in lines for line in pair]


def test_footnotes_and_their_marks_are_dropped(tmp_path):
    body = make_page(
        "She came home,1 and for 1 night the house", "was as warm as it had ever been."
    )
    assert read_text(tmp_path, [*body, (72, 60, 7, "1 A note.")]) == (
        "She came home, and for 1 night the house was as warm as it had ever been."
    )


def test_image_pages_are_rejected_by_number(tmp_path):
    with pytest.raises(InputError, match=r"3 of its 4 pages \(2, 3 and 4\)"):
        read_text(tmp_path, make_page("Scanned by a library"), *[[GRAY_IMAGE]] * 3)


def test_a_password_is_rejected(tmp_path):
    key = "ab" * 32
    trailer = f"/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"
    with pytest.raises(InputError, match="password"):
        read_manuscript(write_pdf(tmp_path / "a.pdf", [make_page("Text")], trailer=trailer))


def test_too_many_pages_are_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_PDF_PAGES", 2)
    with pytest.raises(InputError, match="2 pages"):
        read_manuscript(write_book(tmp_path / "a.pdf"))


def test_threads_can_read_at_once(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        books = pool.map(read_manuscript, [write_book(tmp_path / "a.pdf")] * 12)
    assert {book.text for book in books} == {plain_text(sample_chapters())}


LINES = [f"and the {word} went out over the sand in 1914" for word in ("tide", "boat", "dog") * 4]
BODY = make_page(*LINES)


@pytest.mark.parametrize(
    "additions",
    [
        [(40, y, 10, str(number)) for number, (_, y, _, _) in enumerate(BODY, 1)],
        [
            (400, y, 8, str(number))
            for number, (_, y, _, _) in enumerate(BODY, 1)
            if number % 3 == 0
        ],
        [(420, 688, 7, "Commented [AB1]: Why"), (420, 676, 7, "the boat?")],
        [(420, 688, 6, "A reviewer's note")],
        [(x + 1.5, y - 1, size, text) for x, y, size, text in BODY],
        ["q 1 g", (400, 700, 10, "white"), "Q q 3 Tr", (400, 688, 10, "unpainted"), "Q"],
        [(700, 700, 10, "off the page"), (72, 500, 0.5, "tiny")],
        [(400, 700, 10, "deleted"), "400 702.5 42 0.6 re f", "72 698 200 0.6 re f"],
        [(300, 40, 10, "1")],
    ],
    ids=range(9),
)
@pytest.mark.parametrize("is_interleaved", [False, True])
def test_only_body_text_is_read(tmp_path, additions, is_interleaved):
    page = BODY + additions
    if is_interleaved and not any(isinstance(item, str) for item in page):
        page.sort(key=lambda item: -item[1])
    assert read_text(tmp_path, page) == " ".join(LINES)


def test_white_text_on_a_dark_background_is_read(tmp_path):
    assert read_text(tmp_path, ["0 0 612 792 re f 1 g", *BODY]) == " ".join(LINES)


def test_an_ocr_layer_is_read(tmp_path):
    assert read_text(tmp_path, [GRAY_IMAGE, "3 Tr", *BODY]) == " ".join(LINES)


@pytest.mark.parametrize("cap_y", [676, 700])
@pytest.mark.parametrize("position", [0, 2, 99])
def test_a_drop_cap_joins_its_word(tmp_path, cap_y, position):
    page = [(96, y, 10, text) for _, y, _, text in BODY[:3]] + BODY[3:]
    page.insert(position, (72, cap_y, 40, "S"))
    assert read_text(tmp_path, page) == "S" + " ".join(LINES)


def test_a_blank_page_is_an_error_only_inside_a_sentence(tmp_path):
    first = make_page("It rained all day")
    assert read_text(tmp_path, first, [], make_page("The end.")).endswith("The end.")
    with pytest.raises(InputError, match=r"pages \(2\)"):
        read_text(tmp_path, first, [], make_page("and night."))


def test_endnotes_are_removed(tmp_path):
    chapters = [*sample_chapters(1), ("Notes", ["1 A note.", "2 Another note."])]
    text = read_manuscript(write_book(tmp_path / "a.pdf", chapters)).text
    assert text == plain_text(chapters[:1])


def test_the_error_for_images_without_print_mentions_illustrations(tmp_path):
    with pytest.raises(InputError, match="if they are illustrations"):
        read_text(tmp_path, make_page("The ferry left."), *[[GRAY_IMAGE]] * 3)
