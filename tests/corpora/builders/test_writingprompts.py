import hashlib
import json
import tarfile

import pytest
from corpora.samples import assert_one_split_each, create_story, flatten_splits, serve_files
from datasets import load_dataset

from hf_likeability.corpora import load_books
from hf_likeability.corpora.builders import writingprompts
from hf_likeability.models.errors import InputError

UPVOTES = (50, 7, 7, -1)
RANKS = (0.875, 0.5, 0.5, 0.125)


def write_upstream(directory, positions=range(4)):
    texts = directory / "data/texts"
    texts.mkdir(parents=True)
    for prompt in range(12):
        for index, position in enumerate(positions):
            story = create_story((prompt, index), 300)
            path = texts / f"prompt{prompt:03}_{position:03}_{UPVOTES[index]}.txt"
            path.write_text(story + "\n\nEdit: thanks for the gold!" * (index == 0))
    (texts / "prompt000_009_999.txt").write_text("Great prompt!")
    return directory


def test_archive_is_ranked_within_prompts_and_split_by_prompt(tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(write_upstream(tmp_path / "upstream"), "project-9b7224f")
    with serve_files({"/a.tar.gz": (tmp_path / "a.tar.gz").read_bytes()}) as (url, _):
        writingprompts.build_dataset(tmp_path / "out", f"{url}/a.tar.gz")
    stories = load_books(tmp_path / "out")
    assert {s["text"]: (s["author"], s["rating"], s["label"]) for s in flatten_splits(stories)} == {
        create_story((prompt, index), 300): (f"prompt{prompt:03}", rank, int(rank >= 0.5))
        for prompt in range(12)
        for index, rank in enumerate(RANKS)
    }
    assert_one_split_each(stories, lambda story: story["author"])


def test_build_does_not_depend_on_positions(tmp_path):
    builds = []
    for name, positions in [("first", (0, 1, 2, 3)), ("second", (8, 2, 5, 0))]:
        source = write_upstream(tmp_path / f"{name}-source", positions)
        writingprompts.build_dataset(tmp_path / name, source)
        builds.append(flatten_splits(load_dataset(str(tmp_path / name))))
    assert builds[0] == builds[1]


def test_local_copy_has_fixed_test_split_and_keeps_ranks_when_mixed(tmp_path, tiny_benchmark):
    rows = [{"text": create_story(i), "score": i % 2, "group": f"p{i // 2}"} for i in range(60)]
    (tmp_path / "copy.jsonl").write_text("\n".join(map(json.dumps, rows)))
    writingprompts.build_dataset(tmp_path / "out", tmp_path / "copy.jsonl")
    books = flatten_splits(load_books(tmp_path / "out", add_benchmark=True))
    stories = [book for book in books if book["source"] == "writingprompts"]
    assert sorted(story["rating"] for story in stories) == [0.25] * 30 + [0.75] * 30
    for story in stories:
        is_held_out = int(hashlib.sha256(story["author"].encode()).hexdigest(), 16) % 5 == 0
        assert (story["split"] == "test") == is_held_out


def test_markup_and_author_notes_are_removed():
    markdown = (
        "&gt; *Run*, she said &amp; ran.\n\n***\n\nThey **won** the gold.\n\n&amp;#x200B;\n\n"
        "EDIT 2: Wow, front page!\n\n_____\n\nI wrote this at work.\n\nMore at /r/my_stories"
    )
    assert writingprompts.clean_story(markdown) == "Run, she said & ran.\n\nThey won the gold."


def test_invalid_sources_are_rejected(tmp_path):
    (tmp_path / "copy.jsonl").write_text('{"text": "Once"}')
    for source, message in [(tmp_path, "holds no stories"), (tmp_path / "copy.jsonl", "the keys")]:
        with pytest.raises(InputError, match=message):
            writingprompts.build_dataset(tmp_path / "out", source)
