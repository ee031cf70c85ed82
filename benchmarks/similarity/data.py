"""The corpora of the similarity benchmark, and a disk cache for slow steps."""

import csv
import gzip
import json
import os
import tarfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from lxml import etree

from hf_likeability.argument_parser import ArgumentParser
from hf_likeability.corpora import load_books
from hf_likeability.corpora.authors import get_author_keys
from hf_likeability.corpora.builders.downloads import DATA_VARIABLE
from hf_likeability.models.book import Book
from hf_likeability.outputs import write_atomically
from hf_likeability.reading import decode
from hf_likeability.similarity.tagging import Token, tag_tokens, truncate_words
from hf_likeability.training.preprocessing import prepare_books

_TEI = {"tei": "http://www.tei-c.org/ns/1.0"}

# An aspect, the rows of three books, and the chosen pair: 0 for books 1-2, 1 for 1-3, 2 for 2-3.
Judgment = tuple[str, list[int], int]


@dataclass(frozen=True)
class Corpus:
    """Cleaned books. `metadata` has each one's `id` and `words`, and any labels."""

    name: str
    language: str
    metadata: list[dict[str, Any]]
    texts: list[str]

    def __len__(self) -> int:
        return len(self.texts)

    def get_column(self, name: str) -> np.ndarray:
        """Return the metadata field `name` of every book."""
        return np.array([book[name] for book in self.metadata])

    def get_authors(self) -> np.ndarray:
        """Return each book's normalized first author, or its id if it has none."""
        return np.array([[*get_author_keys(b["author"]), b["id"]][0] for b in self.metadata])


@dataclass(frozen=True, kw_only=True)
class BenchmarkArguments:
    """The command-line arguments of `run` and `index`."""

    data: Path
    cache: Path
    wordnet: Path
    words: int
    other_words: int
    device: str

    @classmethod
    def parse(cls, argv: Sequence[str], description: str | None) -> Self:
        """Return the parsed `argv`, with `description` as the help text."""
        parser, data = ArgumentParser(description=description), os.environ.get(DATA_VARIABLE)
        add = parser.add_argument
        add("--data", type=Path, default=data, required=not data, help="holds boco and eltec_deu")
        add("--cache", type=Path, default="runs/similarity", help="receives tags and vectors")
        add("--wordnet", type=Path, default="/usr/share/wordnet")
        add("--words", type=int, default=4000, help="words to tag in each benchmark book")
        add("--other_words", type=int, default=20_000, help="words to tag in each other book")
        add("--device", default="cpu", help="the torch device that trains Doc2Vec and Word2Vec")
        return cls(**vars(parser.parse(argv)))

    def get_max_words(self, corpus: Corpus) -> int:
        """Return the number of words to tag in each book of `corpus`."""
        return self.words if corpus.name == "benchmark" else self.other_words

    def get_cache_path(self, corpus: Corpus, name: str) -> Path:
        """Return the cache file of the step `name` on `corpus`."""
        return self.cache / f"{corpus.name}-{self.get_max_words(corpus)}" / f"{name}.gz"

    def tag_book(self, corpus: Corpus, row: int) -> tuple[list[Token], float]:
        """Return the tagged opening of the book of `corpus` at `row`, and spaCy's CPU seconds."""
        opening = truncate_words(corpus.texts[row], self.get_max_words(corpus))
        path = self.get_cache_path(corpus, corpus.metadata[row]["id"])
        tokens, seconds = compute_cached(path, lambda: list(tag_tokens(opening, corpus.language)))
        return list(map(Token._make, tokens)), seconds


def load_rated_corpus(name: str, dataset: str) -> Corpus:
    """Return all splits of the public `dataset`, as the corpus `name`."""
    rows = [
        row | {"split": split}
        for split, books in load_books(dataset).items()
        for row in prepare_books(books, "cautious").to_list()
    ]
    texts = [row.pop("prose") for row in rows]
    metadata = [row | {"words": row.get("full_words") or row["unrepeated_words"]} for row in rows]
    return Corpus(name, "en", metadata, texts)


def load_boco(data_directory: Path) -> Corpus:
    """Return the 20 books of the BoCo survey, from `data_directory`."""
    files = dict(_read_archive(data_directory / "boco" / "books.tar.xz"))
    rows = _read_table(data_directory / "boco" / "books.tsv", "\t")
    books = [({"id": row["book_id"]}, decode(files[row["file"]])) for row in rows]
    return _create_corpus("boco", "en", books)


def load_boco_judgments(data_directory: Path) -> list[Judgment]:
    """Return the BoCo survey's answers from `data_directory`, without those marked unsure."""
    rows = _read_table(data_directory / "boco" / "human_assessed_complete.csv", ",")
    return [
        (row["Facet"], [int(row[f"Book {number}"]) - 1 for number in (1, 2, 3)], answer - 1)
        for row in rows
        if (answer := int(row["Selected Answer Nr."])) > 0
    ]


def load_eltec(data_directory: Path) -> Corpus:
    """Return the German novels of ELTeC, from `data_directory`."""
    books = []
    for name, content in sorted(_read_archive(data_directory / "eltec_deu" / "level1.tar.xz")):
        novel: Any = etree.fromstring(content)
        author = novel.xpath("normalize-space(//tei:titleStmt/tei:author)", namespaces=_TEI)
        paragraphs = novel.xpath("//tei:body//tei:p | //tei:body//tei:l", namespaces=_TEI)
        text = "\n\n".join(paragraph.xpath("normalize-space()") for paragraph in paragraphs)
        books.append(({"id": Path(name).stem, "author": author}, text))
    return _create_corpus("eltec", "de", books)


def compute_cached(path: Path, compute: Callable[[], Any]) -> tuple[Any, float]:
    """Return the result of `compute` as JSON values, and its CPU seconds, cached at `path`."""
    if not path.exists():
        start_time = time.process_time()
        content = json.dumps(
            [compute(), time.process_time() - start_time], default=np.ndarray.tolist
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, gzip.compress(content.encode(), 1))
    return tuple(json.loads(gzip.decompress(path.read_bytes())))


def _create_corpus(name: str, language: str, rows: list[tuple[dict[str, Any], str]]) -> Corpus:
    books = [Book.from_text(text, trimming="cautious") for _, text in rows]
    metadata = [row | {"words": book.words} for (row, _), book in zip(rows, books, strict=True)]
    return Corpus(name, language, metadata, [book.prose for book in books])


def _read_archive(path: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(path) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                yield member.name, file.read()


def _read_table(path: Path, delimiter: str) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter=delimiter))
