import pytest
import tiny
import tiny_works

from hf_likeability.corpora.user_data.works import read_works
from hf_likeability.models.errors import InputError


def read_rows(tmp_path, rows, target):
    return read_works(str(tiny.write_table(tmp_path / "works.jsonl", rows)), target)


def test_the_levels_of_one_article_stay_together(tmp_path):
    rows = [
        row | {"id": f"{row['title']}/{row['level']}"} for row in tiny_works.create_level_rows()
    ]
    splits = read_rows(tmp_path, rows, "level")
    titles = [{name.partition("/")[0] for name in split["id"]} for split in splits.values()]
    assert sorted(map(len, titles)) == [2, 2, 10]


def test_every_author_is_in_every_split_although_titles_recur(tmp_path):
    for split in read_rows(tmp_path, tiny_works.create_author_rows(each=3), "author").values():
        assert sorted(split["author"]) == tiny_works.AUTHORS


def test_duplicate_under_another_title_has_same_source(tmp_path):
    rows = tiny_works.create_author_rows()
    splits = read_rows(tmp_path, [*rows, rows[0] | {"title": "Reprint"}], "author")
    sources = {row["id"]: (name, row["source"]) for name in splits for row in splits[name]}
    assert sources["line 1"] == sources["line 16"]


def test_names_that_differ_in_a_vowel_sign_are_two_authors(tmp_path):
    names = {"Ada": "অমিত", "Ben": "অমিতা", "Cy": "অমিত "}
    rows = [row | {"author": names[row["author"]]} for row in tiny_works.create_author_rows()]
    assert set(read_rows(tmp_path, rows, "author")["train"]["author"]) == {"অমিত", "অমিতা"}


@pytest.mark.parametrize(
    ("target", "values", "message"),
    [
        ("author", ["Brontë, Emily", "Emily Bronte", "Cy"], "may be one author"),
        ("author", ["Ada", "", "Cy"], "line 2: no author"),
        ("author", ["Ada", "ada", "ADA"], "the same author"),
        ("level", [1, "hard", 3], "line 2: level 'hard' is not a plain number"),
    ],
)
def test_invalid_target_is_rejected(tmp_path, target, values, message):
    rows = [{target: value, "text": tiny.story(seed)} for seed, value in enumerate(values)]
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path, rows, target)


def test_directory_of_chapters_is_one_work(tmp_path):
    for row in tiny_works.create_author_rows(each=3):
        for chapter in range(3):
            path = tmp_path / row["author"] / row["title"] / f"{chapter}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(
                tiny_works.create_work(row["author"], f"{row['title']} {chapter}"), "utf-8"
            )
    splits = read_works(str(tmp_path), "author").values()
    assert [len({name.rpartition("/")[0] for name in split["id"]}) for split in splits] == [3, 3, 3]
