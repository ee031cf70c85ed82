import re
import tarfile
from collections import Counter
from pathlib import Path

import datasets
import pytest
from corpora.samples import serve_files

from hf_likeability.corpora.authors import get_person_keys
from hf_likeability.corpora.builders import catalog, goodreads, pg2600, pg_rated, writingprompts
from hf_likeability.corpora.builders.dataset_directory import render_card
from hf_likeability.corpora.builders.mirror import Mirror
from hf_likeability.corpora.builders.subject_genres import classify_genre

CARDS = Path(__file__).parents[2] / "model_cards"
GARBLED = re.compile("[\ufffd\x80-\x9f]|[ÂÃÅÊ][^\0-\x7f]|â€")


@pytest.fixture(scope="module", autouse=True)
def isolate_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path_factory.mktemp("cache"))
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="module")
def built(data_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("goodreads")
    goodreads.build_dataset(directory, data_directory / goodreads.ARCHIVE)
    return directory


@pytest.mark.parametrize("config", goodreads.CONFIGS)
def test_benchmark_is_complete_and_decoded(built, config):
    splits = datasets.load_dataset(str(built), config)
    assert splits.num_rows == {"train": 555, "validation": 139, "test": 290}
    ids, anonymous_count = set(), 0
    for book in datasets.concatenate_datasets(list(splits.values())):
        ids.add(book["id"])
        anonymous_count += book["author"] is None
        assert book["label"] == (book["rating"] >= 3.5)
        assert book["num_ratings"] > 0
        for value in (book["text"], book["title"], book["author"] or ""):
            assert value.isascii() or not GARBLED.search(value), book["id"]
    assert (len(ids), anonymous_count) == (984, 3)


def test_the_benchmarks_card_is_current(built):
    assert (CARDS / "goodreads-maharjan.md").read_bytes() == (built / "README.md").read_bytes()


@pytest.mark.parametrize(
    ("name", "builder"), [("pg-rated", pg_rated), ("writingprompts", writingprompts)]
)
def test_card_of_local_copy_is_current(data_directory, tmp_path, name, builder):
    builder.build_dataset(tmp_path, data_directory / builder.LOCAL_COPY)
    assert (CARDS / f"{name}.md").read_bytes() == (tmp_path / "README.md").read_bytes()


def test_selection_from_full_catalog_matches_card(built, data_directory):
    splits = datasets.load_dataset(str(built)).remove_columns("text")
    benchmark = [book for books in splits.values() for book in books]
    selected = pg2600.select_books(
        catalog.read_catalog(data_directory / catalog.LOCAL_COPY), benchmark
    )
    assert len(selected) == 2608
    assert Counter(selected.values()) == {g: n for g, (n, _) in pg2600.GENRES.items()}
    authors = Counter(key for entry in selected for key in get_person_keys(entry.author))
    assert max(authors.values()) == 2
    assert not {key for book in benchmark for key in get_person_keys(book["author"])} & set(authors)
    assert not {int(book["id"]) for book in benchmark} & {entry.id for entry in selected}
    paths = {"default": {"train": "default/train.parquet"}}
    card = render_card(pg2600.NAME, paths, pg2600.get_card_fields(selected, {}))
    assert (CARDS / "pg-2600.md").read_text("utf-8") == card


def test_upstream_catalog_format_is_read(data_directory):
    path = data_directory / "gutenberg_catalog/pg_catalog_first_rows.csv.xz"
    entries = {entry.id: entry for entry in catalog.read_catalog(path)}
    assert (entries[19].author, classify_genre(entries[19].subjects)) == (
        "Longfellow, Henry Wadsworth",
        "Poetry",
    )


def test_real_files_download_from_mirror(data_directory):
    files = {
        84: ("84-0.txt", "/8/84/84-0.txt"),
        345: ("345-8.txt", "/3/4/345/345-8.txt"),
        1952: ("pg1952.txt", "/cache/epub/1952/pg1952.txt"),
        10076: ("10076.txt", "/1/0/0/7/10076/10076.txt"),
    }
    with tarfile.open(data_directory / "gutenberg_raw/texts.tar.xz") as tar:
        raw = {Path(m.name).name: tar.extractfile(m).read() for m in tar if "raw/" in m.name}
    with serve_files({url: raw[name] for name, url in files.values()}) as (address, _):
        for number, (name, _) in files.items():
            assert Mirror(address, wait=0).fetch_book(number).read_bytes() == raw[name]
