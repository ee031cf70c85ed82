"""Tiny books, tables and archives, and a loopback server for them."""

import csv
import random
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import yaml

WORDS = "the a she he was had of and to in sea house night letter door walked said saw old"


def create_story(seed, length=150):
    selected = random.Random(str(seed)).choices(WORDS.split(), k=length)
    return " ".join(f"{' '.join(selected[i : i + 10]).capitalize()}." for i in range(0, length, 10))


def create_rows(count=20, **columns):
    """Alternately liked and not. Further columns are functions of the row's index."""
    columns = {"text": create_story, "label": lambda i: i % 2} | columns
    return [{name: f(i) for name, f in columns.items() if f} for i in range(count)]


def write_csv(path, table, *, top="", encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(top)
        writer = csv.DictWriter(file, list(table[0]), **dialect)
        writer.writeheader()
        writer.writerows(table)
    return str(path)


def flatten_splits(books):
    return [{**row, "split": split} for split, part in books.items() for row in part]


def write_upstream(root):
    """Write six books in upstream's layout, with its quirks."""
    data = root / "data"
    names = [f"{n}_book+{n}.txt" for n in range(1, 7)]
    labels = [0, 1] * 3
    for number, (name, label) in enumerate(zip(names, labels, strict=True), 1):
        text = f"The café was “closed”. {create_story(f'benchmark {number}')}"
        whole = text.encode("cp1252" if number == 1 else "utf-8")
        cut = text[:60].replace("“", '"').replace("”", '"') if number == 1 else text[:60]
        cut = cut.encode() if number == 1 else cut.encode().decode("latin-1").encode()
        for genre in ("Science_fiction", "Short_stories"):
            for directory, content in (("data_all", whole), ("data_1000", cut)):
                path = data / directory / genre / ("failure", "success")[label] / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    splits = ["Train", "Train", "Val", "Val", "Test", "Test"]
    listing = {"Books": names, "Genre": "Science_fiction", "Actual": labels, "Split": splits}
    pd.DataFrame(listing).to_csv(data / "books_meta_info.tsv", sep="\t", index=False)
    ratings = [{name: 3.25 + label} for name, label in zip(names, labels, strict=True)]
    rated = yaml.safe_dump({"train": ratings[:4], "test": ratings[4:]})
    (data / "train_test_split_goodreads_avg_rating.yaml").write_text(rated)
    creators = [
        "Brontë, Emily, 1818-1848",
        None,
        "Poe, E.",
        "Ovid, 43 BC-18?",
        "Sand, G.",
        "Eliot, G.",
    ]
    titles = ["Heights by Emily Brontë", "Stand by Me", "Raven", "Amores", "Indiana", "Romola"]
    details = {
        "FILENAME": [*names, "99_not+in+the+corpus.txt"],
        "RATINGS_2016": range(10, 17),
        "pg.FANCY TITLE": [*titles, "Other"],
        "pg.CREATORS": [*creators, "Other"],
    }
    pd.DataFrame(details).to_excel(data / "gutenberg_goodread_2016_match.xlsx")
    return root


@contextmanager
def serve_files(files):
    """Serve {path: bytes, status, or (bytes, claimed length)}; yield the address and requests."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            response = files.get(self.path, 404)
            if isinstance(response, int):
                return self.send_error(response)
            body, length = response if isinstance(response, tuple) else (response, len(response))
            self.send_response(200)
            self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


def create_entry(number, **changes):
    """Return a row of pg_catalog.csv."""
    return {
        "Text#": number,
        "Type": "Text",
        "Title": f"Tale {number}\nA Romance",
        "Language": "en",
        "Authors": f"Writer{number}, Ann, 1800-1870",
        "Subjects": "Whaling -- Fiction",
    } | changes


def write_books(directory, names):
    """Write `create_story(index)` to each relative path in `names`."""
    for index, name in enumerate(names):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(create_story(index))


def assert_one_split_each(books, get_group):
    """Assert that the books with the same `get_group(book)` are in one split."""
    rows = flatten_splits(books)
    assert len({(get_group(row), row["split"]) for row in rows}) == len(set(map(get_group, rows)))
