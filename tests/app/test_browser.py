"""One editor's session with 60 books, in Chromium. The tests share the page and run in order."""

import base64
import csv
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from manuscript_files import write_book
from playwright.sync_api import expect, sync_playwright

from hf_likeability.reading.limits import MAX_FILE_BYTES

STORY = (Path(__file__).parents[2] / "examples/the-ferry-bell.txt").read_text("utf-8")
TITLE = "<img src=x onerror=alert(1)> ${1+1} {{title}}"
TIMEOUT_MS = 120_000
DROP_SCRIPT = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  const event = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
  document.querySelector(".drop-area").dispatchEvent(event);
}"""


@pytest.fixture(scope="module")
def submissions(tmp_path_factory):
    directory = tmp_path_factory.mktemp("submissions") / "in"
    paragraphs = STORY.split("\n\n")
    for number in range(59):
        write_book(directory / f"{number:02}.txt", [(f"Chapter {number}", paragraphs)])
    write_book(directory / "more" / "titled.docx", [("", paragraphs)], title=TITLE)
    (directory / "damaged.pdf").write_text("damaged")
    (directory / "cover.jpg").write_text("ignored")
    with (directory / "oversized.pdf").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    return directory


@pytest.fixture(scope="module")
def page(tmp_path_factory, submissions):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    disk = tmp_path_factory.mktemp("disk")
    server = subprocess.Popen(
        [sys.executable, "-m", "hf_likeability", "app"],
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "TMPDIR": str(disk), "HF_HOME": str(disk / "cache")},
    )
    try:
        url = server.stdout.readline().split()[1]
        assert url.startswith("http://127.0.0.1:")
        with sync_playwright() as driver:
            page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(TIMEOUT_MS)
            expect.set_options(timeout=TIMEOUT_MS)
            requests = []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(url)
            drop_directory(page, submissions)
            page.evaluate(DROP_SCRIPT, ["late.txt", STORY])  # while the others are in progress
            wait_for_counts(page, 61, 2)
            yield page
        assert all(request.startswith((url, "data:", "blob:")) for request in requests)
        assert not [file for file in disk.rglob("*") if file.is_file() and file.stat().st_size]
    finally:
        server.terminate()
        server.communicate(timeout=120)


def drop_directory(page, directory):
    """Drag from the file system, which only the DevTools protocol can simulate."""
    page.wait_for_selector("#summary [data-version]", state="attached")
    box = page.locator(".drop-area").bounding_box()
    data = {"items": [], "files": [str(directory)], "dragOperationsMask": 1}
    client = page.context.new_cdp_session(page)
    for event_type in ("dragEnter", "dragOver", "drop"):
        event = {"type": event_type, "x": box["x"] + 9, "y": box["y"] + 9, "data": data}
        client.send("Input.dispatchDragEvent", event)


def wait_for_counts(page, ranked_count, failed_count):
    expect(page.locator("#summary h2")).to_have_text(
        f"{ranked_count} ranked, {failed_count} failed"
    )


def search_table(page, query):
    page.locator("#ranking .search-input").fill(query)


def open_row(page, name):
    search_table(page, name)
    page.locator("#ranking [data-col='0']", has_text=name).click()
    expect(page.locator("#selection")).to_have_text(name)


def choose_option(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def choose_column_action(page, action):
    page.get_by_test_id("header-0").hover()
    page.get_by_test_id("header-0").get_by_label("Open cell menu").click()
    page.get_by_role("menuitem", name=action).first.click()


def read_csv(page):
    url = page.get_by_text("Download CSV").get_attribute("href")
    text = base64.b64decode(url.partition(",")[2]).decode("utf-8-sig")
    return {row["path"]: row for row in csv.DictReader(io.StringIO(text))}


def test_bad_files_are_named_and_do_not_discard_good_ones(page):
    rows = read_csv(page)
    assert len(rows) == 63
    assert "200 MB" in rows["in/oversized.pdf"]["error"]
    search_table(page, "damaged")
    expect(page.locator("#ranking [data-col='6']")).to_contain_text("not a valid PDF")


def test_the_table_sorts_and_filters(page):
    search_table(page, "")
    choose_column_action(page, "Sort descending")
    expect(page.locator("#ranking [data-col='0']").first).to_have_text("late.txt")
    choose_column_action(page, "Filter")
    page.locator(".filter-menu input").fill("titled")
    page.locator(".filter-menu .check-button").click()
    expect(page.locator("#ranking [data-col='0']")).to_have_text(["in/more/titled.docx"])
    page.reload()


def test_a_title_stays_text_and_a_report_is_not_a_manuscript(page):
    open_row(page, "in/more/titled.docx")
    expect(page.locator("#ranking [data-col='6']")).to_contain_text(TITLE)
    expect(page.frame_locator("#report iframe").locator("h1")).to_have_text(TITLE)
    with page.expect_download() as download:
        page.get_by_text("Download report").click()
    page.frames[-1].evaluate("document.body.id = 'unchanged'")
    page.evaluate(DROP_SCRIPT, ["report.html", Path(download.value.path()).read_text("utf-8")])
    wait_for_counts(page, 61, 3)
    assert "not a manuscript" in read_csv(page)["report.html"]["error"]
    assert page.frames[-1].evaluate("document.body.id") == "unchanged"


def test_a_row_has_its_own_genre_and_length(page):
    open_row(page, "in/07.txt")
    length = page.get_by_label("Full length in words")
    length.fill("many")
    length.press("Enter")
    expect(page.locator("#message")).to_contain_text("Not applied")
    length.fill("90,000")
    length.press("Enter")
    expect(page.locator("#ranking [data-col='4']")).to_contain_text("of 90,000")
    expect(page.locator("#ranking [data-col='5']")).to_contain_text("(guessed)")
    choose_option(page, "Genre", "Poetry")
    expect(page.locator("#ranking [data-col='5']")).to_have_text("Poetry")
    rows = read_csv(page)
    assert (rows["in/07.txt"]["genre"], rows["in/07.txt"]["words_assumed"]) == ("Poetry", "90000")
    assert rows["in/08.txt"]["words_assumed"] != "90000"


def test_the_session_survives_a_reload_back_and_a_lost_connection(page):
    page.goto("about:blank")
    page.go_back()
    wait_for_counts(page, 61, 3)
    page.reload()
    expect(page.get_by_label("Full length in words")).to_have_value("90000")
    page.context.set_offline(True)
    page.evaluate(DROP_SCRIPT, ["offline.txt", STORY])
    expect(page.locator("#upload [role=status]")).to_contain_text("No connection")
    page.context.set_offline(False)
    wait_for_counts(page, 62, 3)


def test_the_last_click_wins(page):
    search_table(page, "in/1")
    cells = page.locator("#ranking [data-col='0']")
    for index in range(3):
        cells.nth(index).click()
    name = cells.nth(2).inner_text().strip()
    expect(page.locator("#selection")).to_have_text(name)
    expect(page.frame_locator("#report iframe").locator("h1")).to_contain_text(Path(name).stem)


def test_drafts_are_compared_and_rows_are_removed_at_320_pixels(page):
    page.set_viewport_size({"width": 320, "height": 700})
    open_row(page, "late.txt")
    choose_option(page, "Compare with an earlier draft", "in/00.txt")
    expect(page.locator("#report h2")).to_have_text("Comparison")
    expect(page.frame_locator("#report iframe").locator("body")).to_contain_text("late.txt")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_text("Remove this manuscript").click()
    wait_for_counts(page, 61, 3)
    expect(page.locator("#details")).to_be_hidden()
    page.get_by_text("Remove all manuscripts").click()
    expect(page.locator("#ranking")).to_be_hidden()
