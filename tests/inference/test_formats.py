import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_likeability.inference.display import shorten_paths
from hf_likeability.inference.formats import is_ranking, to_csv
from hf_likeability.inference.terminal import print_results

NULL_KEYS = (
    *("title", "author", "rating", "rating_range", "genre", "percentile"),
    *("typical_probability", "words_assumed", "copy_of", "excerpt_of"),
)


def make_result(path, probability=0.5, **overrides):
    values = {"path": path, "probability": probability, "words": 80_000, "warnings": []}
    return dict.fromkeys(NULL_KEYS) | values | overrides


def parse_csv(results, user_columns=()):
    return list(csv.DictReader(io.StringIO(to_csv(results, user_columns).decode("utf-8-sig"))))


def render_table(results):
    print_results(results, output := io.StringIO())
    return output.getvalue()


def test_csv_is_ranked_with_errors_last():
    results = [
        {"path": "c", "error": "empty"},
        make_result("é", 0.2, prose_effect=-0.1),
        make_result("a", 0.7),
    ]
    assert to_csv(results).startswith(b"\xef\xbb\xbf")
    assert [(r["rank"], r["path"], r["prose_effect"], r["error"]) for r in parse_csv(results)] == [
        ("1", "a", "", ""),
        ("2", "é", "-0.1", ""),
        ("", "c", "", "empty"),
    ]


@given(st.text('=+-@;,"\t\r\n a\udcff'))
def test_no_title_or_heading_starts_a_formula(text):
    [row] = parse_csv([make_result("a", title=text)], [text])
    assert not any(re.search(r'(^|;)[\s"]*[=+\-@]', cell) for cell in (row["title"], *row))


def test_ranking_from_the_first_release_is_recognized(tmp_path):
    (tmp_path / "old.csv").write_text(
        "rank,path,title,author,probability,liked,rating,rating_low,rating_high,genre,percentile,"
        "typical_probability,typical_rating,prose_effect,words,words_read,words_assumed,copy_of,"
        "warnings,error\r\n",
        "utf-8-sig",
    )
    assert is_ranking(tmp_path / "old.csv")


def test_table_is_ranked_and_fits_80_columns():
    values = {"genre": "Detective and mystery", "rating": 3.5}
    lines = render_table(
        [
            make_result("in/low.txt", 0.1, **values, warnings=["it repeats"]),
            make_result(f"in/{'x' * 90}.txt", 0.999, **values, copy_of="in/low.txt"),
            make_result("in/start.txt", copy_of="in/low.txt", excerpt_of="in/low.txt"),
            {"path": "in/bad.pdf", "error": "a scan"},
        ]
    ).splitlines()
    assert max(map(len, lines)) <= 80
    assert re.findall(r"\d+%", " ".join(lines)) == ["99%", "50%", "10%"]
    expected = {
        "(copy of low.txt)",
        "(excerpt of low.txt)",
        "low.txt: it repeats",
        "bad.pdf: a scan",
    }
    assert expected <= {line.strip() for line in lines}


def test_story_is_marked_with_its_reference_population():
    story = make_result("story", 0.8, relative_to="modern short stories", percentile=90)
    book = make_result("book", 0.6, relative_to="books", rating=3.6)
    table = " ".join(render_table([story, book]).split())
    assert "80%*" in table and "60% 3.60" in table and "not comparable with a book" in table
    assert "above 90% of modern short stories" in render_table([story])
    assert "short stor" not in render_table([book])
    assert parse_csv([story])[0]["relative_to"] == "modern short stories"


def test_stories_are_ranked_after_books():
    story = {"relative_to": "modern short stories"}
    results = [
        make_result("story-2", 0.3, **story),
        make_result("book-2", 0.2, relative_to="books"),
        make_result("story-1", 0.9, **story),
        make_result("book-1", 0.6, relative_to="books"),
    ]
    expected = ["book-1", "book-2", "story-1", "story-2"]
    assert [row["path"] for row in parse_csv(results)] == expected
    table = " ".join(render_table(results).split())
    assert re.findall(r"\w+-\d", table) == expected and "ranked separately" in table


@pytest.mark.parametrize("others", [[], [make_result("other")]])
def test_names_are_not_interpreted_by_the_terminal(others):
    result = make_result("[red]:smile:\x1b[2J\udcff", title="\x07", warnings=["[b]"])
    table = render_table([result, *others])
    assert "[red]:smile:\ufffd[2J\ufffd" in table
    assert "[b]" in table
    assert not re.search("[\x07\x1b]", table)


def test_short_names_keep_distinguishing_directories():
    names = shorten_paths([make_result("in/ann/draft.txt"), make_result("in/anna/draft.txt")])
    assert list(names.values()) == ["ann/draft.txt", "anna/draft.txt"]


def test_long_paths_keep_directories_only_for_duplicate_file_names():
    prefix = "submissions/" * 3
    table = render_table(list(map(make_result, [f"{prefix}a.txt", f"{prefix}b.txt", "x/b.txt"])))
    assert " a.txt " in table
    assert table.count("submissions/submissions") == 1
