import pytest
from corpora.samples import create_rows, create_story, flatten_splits, write_books

from hf_likeability.corpora import load_books
from hf_likeability.models.errors import InputError


@pytest.mark.parametrize("edit", [str, str.upper, "A New Title\n\n{}".format])
def test_same_text_with_both_labels_names_both_rows(load_table, edit):
    table = create_rows()
    table[15]["text"] = edit(table[2]["text"])
    with pytest.raises(InputError, match="row 17: the same text as row 4, with conflicting labels"):
        load_table(table)


def test_same_file_in_both_class_directories_is_rejected(tmp_path):
    write_books(tmp_path, [f"{('yes', 'no')[i % 2]}/b{i}.txt" for i in range(8)])
    (tmp_path / "no/copy.md").write_text(create_story(0))
    with pytest.raises(InputError, match=r"yes/b0\.txt: the same text as no/copy\.md"):
        load_books(tmp_path)


def test_revised_draft_may_have_another_label(load_table):
    table = create_rows(id=str)
    table[15]["text"] = f"{table[2]['text']} {create_story('new ending', 60)}"
    splits = {book["id"]: book["split"] for book in flatten_splits(load_table(table))}
    assert splits["15"] == splits["2"]


@pytest.mark.parametrize(
    ("scale", "typo"), [(5, 45), (5, 5.4), (5, -1), (5, 999), (10, 85), (100, 850), (1, 75)]
)
@pytest.mark.parametrize("label", [None, lambda i: i % 2])
def test_rating_outside_the_scale_names_its_row(load_table, scale, typo, label):
    table = create_rows(label=label, rating=lambda i: scale * (50 + 2 * i) / 100)
    table[9]["rating"] = typo
    with pytest.raises(InputError, match=f"row 11: rating {typo} is outside .* 0 to {scale};"):
        load_table(table)


@pytest.mark.parametrize(
    "ratings",
    [
        [2**i for i in range(20)],
        [*range(40, 97, 3), 25_000],
        [i % 10 + 1 for i in range(20)],
        [i - 10 for i in range(20)],
        [0] * 16 + [70, 80, 90, 900],
    ],
)
def test_sales_and_other_scales_are_not_outliers(load_table, ratings):
    books = load_table(create_rows(label=None, rating=ratings.__getitem__))
    assert sorted(book["rating"] for book in flatten_splits(books)) == sorted(ratings)
