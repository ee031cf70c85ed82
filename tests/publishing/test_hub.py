import json
import re
import shlex
import shutil
import subprocess
import sys

import datasets
import pytest
import spacy
import tiny
import torch
from corpora.samples import write_upstream
from hub_double import LFS_SUFFIXES, READ_TOKEN, WRITE_TOKEN, serve_hub  # noqa: F401
from huggingface_hub import ModelCard

from hf_likeability.cli import main, publish
from hf_likeability.corpora.builders import goodreads
from hf_likeability.loading import load_model
from hf_likeability.models.errors import InputError
from hf_likeability.publishing.repository import Repository, list_files
from hf_likeability.training.trainer import BookTrainer

PUSH = ["--push_to_hub", "--hub_model_id", "books"]
SHORT_RUN = ["--max_steps", 6, "--save_steps", 2]
# A model with the code layout of release 0.1.0, and the owner's own files.
EARLIER_REPOSITORY = {
    "config.json": b'{"format_version": 1, "auto_map": {"AutoModel": "counted.CountedModel"}}',
    "counted.py": b"from .base import BookModel",
    "base.py": b"def save():\n    from .pipeline import BookPipeline",
    "pipeline.py": b"",
    "training_args.bin": b"arguments",
    "train.py": b"from .base import BookModel",
    "LICENSE": b"license",
}
NON_CODE_FILES = {
    "README.md",
    "config.json",
    "evaluation.json",
    "model.safetensors",
    "tokenizer.json",
    "tokenizer_config.json",
}

# Runs the cards' examples without the package, and with access to loopback only.
ISOLATED_SCRIPT = """
import json, sys

def allow_only_loopback(event, details):
    if event == "socket.getaddrinfo" and details[0] != "127.0.0.1":
        raise RuntimeError(f"tried to reach {details[0]}")

sys.addaudithook(allow_only_loopback)
sys.modules["hf_likeability"] = None
import datasets
datasets.config.USE_PARQUET_EXPORT = False
for usage in sys.argv[1:]:
    exec(usage)
name = "reader/stories"
rows = {c: datasets.load_dataset(name, c)["test"][0] for c in ("trimmed", "masked")}
rows |= {"raw": raw["test"][0], "segmented": segmented["test"][0]}
print(json.dumps({"results": [model.predict([text])[0], classifier(text)], "rows": rows}))
"""


def publish_with(*argv):
    return main(["publish", *map(str, argv)])


def get_non_code_files(files):
    return {name for name in files if not name.endswith(".py")}


def get_steps(files):
    return {int(step) for name in files for step in re.findall(r"^checkpoint-(\d+)/", name)}


def assert_no_leak(repo, *secrets):
    for files in repo.commits:
        for name, content in files.items():
            assert not [secret for secret in secrets if str(secret).encode() in content], name


def get_usage_example(repo):
    return re.search(r"```python\n(.*?)```", repo.files()["README.md"].decode(), re.S)[1]


@pytest.fixture(scope="module")
def recognizer(tmp_path_factory):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "PERSON", "pattern": "friend"}])
    directory = tmp_path_factory.mktemp("spacy") / "people"
    pipeline.to_disk(directory)
    return directory


def test_another_machine_resumes_from_a_pushed_checkpoint(
    hub, train_tiny, book_table, tmp_path, monkeypatch, capsys
):
    monkeypatch.delenv("HF_TOKEN")
    options = [*PUSH, *SHORT_RUN, "--hub_token", WRITE_TOKEN, "--hub_always_push", "--genre_first"]
    options += ["--eval_strategy", "steps", "--eval_steps", 2, "--load_best_model_at_end"]
    monkeypatch.setattr(
        BookTrainer, "evaluate", lambda self, **_: {"eval_loss": self.state.global_step}
    )
    hub.accepts = lambda files: max(get_steps(files), default=0) in (2, 4)
    with pytest.raises(InputError, match="The model is saved"):
        train_tiny(tmp_path / "first", *options)
    assert "Training continues" in capsys.readouterr().err
    repo = hub.model("books")
    assert repo.private
    assert get_steps(repo.files()) == {2, 4}  # the best and the newest
    assert "stages/genre-first/checkpoint-6/model.safetensors" in repo.files()
    pickled = (tmp_path / "first/checkpoint-6/training_args.bin").read_bytes()
    assert WRITE_TOKEN.encode() not in pickled

    hub.accepts = lambda files: True
    with pytest.raises(InputError, match="reader/books holds an unfinished run with other seed"):
        train_tiny(tmp_path / "other", *options, "--seed", 1)
    moved = shutil.copy(book_table, tmp_path / "moved.jsonl")
    before = len(repo.commits)
    train_tiny(tmp_path / "second", *options, "--dataset", moved)

    assert [max(get_steps(files), default=None) for files in repo.commits[before:]] == [6, None]
    assert get_non_code_files(repo.files()) == NON_CODE_FILES
    last = "checkpoint-6/model.safetensors"
    assert repo.commits[-2][last] == (tmp_path / "first" / last).read_bytes()
    assert repo.files()["model.safetensors"] == (tmp_path / "first/model.safetensors").read_bytes()
    assert_no_leak(repo, WRITE_TOKEN, tmp_path.parent, "book-3", "Author 3", tiny.story(0)[:40])


@pytest.mark.parametrize(
    ("strategy", "pushed", "remaining"),
    [("end", set(), set()), ("all_checkpoints", {2, 4, 6}, {2, 4, 6})],
)
def test_the_strategy_and_the_branch_are_honored(
    hub, train_tiny, tmp_path, strategy, pushed, remaining
):
    train_tiny(tmp_path, *PUSH, *SHORT_RUN, "--hub_strategy", strategy, "--hub_revision", "trial")
    repo = hub.model("books")
    assert set().union(*map(get_steps, repo.commits)) == pushed
    assert get_steps(repo.files("trial")) == remaining
    assert b"revision='trial'" in repo.files("trial")["README.md"]
    assert not repo.files("main")


@pytest.mark.parametrize(
    ("token", "options", "expected_message"),
    [
        ("", PUSH, "needs a Hub token"),
        ("expired", PUSH, "does not accept the token"),
        (READ_TOKEN, PUSH, "no permission to write"),
        (WRITE_TOKEN, ["--push_to_hub"], "needs --hub_model_id"),
        (WRITE_TOKEN, [*PUSH[:2], "open"], "is public; add `--hub_private_repo false`"),
        (WRITE_TOKEN, [*PUSH[:2], "open", "--hub_private_repo", "true"], "is public"),
        (WRITE_TOKEN, [*PUSH[:2], "a/b/c"], "cannot push to a/b/c"),
    ],
)
def test_a_push_that_must_fail_is_rejected_before_training(
    hub, train_tiny, tmp_path, monkeypatch, token, options, expected_message
):
    hub.add("model", "open", private=False)
    monkeypatch.setenv("HF_TOKEN", token)
    monkeypatch.setattr("hf_likeability.tasks.run._load_context", None)
    with pytest.raises(InputError, match=expected_message):
        train_tiny(tmp_path, *options)
    assert not any(repo.files() for repo in hub.repos.values())


def test_a_repository_that_can_only_be_read_is_rejected(hub, train_tiny, tmp_path, monkeypatch):
    hub.add("model", "books")
    monkeypatch.setenv("HF_TOKEN", READ_TOKEN)
    monkeypatch.setattr("hf_likeability.tasks.run._load_context", None)
    with pytest.raises(InputError, match="no permission to write"):
        train_tiny(tmp_path, "--push_to_hub", "--hub_model_id", "reader/books")


def test_a_repository_made_public_during_the_run_gets_nothing_more(hub, train_tiny, tmp_path):
    def make_public(files):
        hub.model("books").private = False
        return True

    hub.accepts = make_public
    with pytest.raises(InputError, match="is public"):
        train_tiny(tmp_path, *PUSH, *SHORT_RUN)
    assert get_steps(hub.model("books").files()) == {2}


def test_a_failed_upload_is_repeated_by_the_command_that_it_names(hub, train_tiny, tmp_path):
    hub.accepts = get_steps
    with pytest.raises(InputError) as failure:
        train_tiny(tmp_path / "my run", *PUSH, *SHORT_RUN, "--hub_private_repo", "false")
    hub.accepts = lambda files: True
    _, *argv = shlex.split(str(failure.value).split("`")[-2])
    assert main(argv) == 0
    assert not hub.model("books").private
    assert get_non_code_files(hub.model("books").files()) == NON_CODE_FILES


def test_replaced_checkpoints_use_no_storage_and_the_owners_history_remains(
    hub, train_tiny, tmp_path
):
    hub.add("model", "books", {"model.safetensors": b"earlier weights"})
    repo, checkpoint_counts = hub.model("books"), []

    def tag_the_first_checkpoint(_):
        checkpoint_counts.append(len(get_steps(dict(repo.list_blobs().values()))))
        if get_steps(repo.files()) == {1}:
            repo.tags["first"] = repo.branches["main"]
        return True

    hub.accepts = tag_the_first_checkpoint
    train_tiny(tmp_path, *PUSH, "--max_steps", 5, "--save_steps", 1, "--hub_always_push")
    assert checkpoint_counts == [0, 1, 2, 2, 2, 2]
    assert {content for _, content in repo.list_blobs().values()} == {
        b"earlier weights",
        (tmp_path / "model.safetensors").read_bytes(),
        *(content for name, content in repo.commits[1].items() if name.endswith(LFS_SUFFIXES)),
    }


def test_a_checkpoint_that_equals_an_earlier_model_is_not_deleted(hub, train_tiny, tmp_path):
    options = ["--max_steps", 2, "--save_steps", 1, "--skip_test"]
    train_tiny(tmp_path / "first", *options)
    earlier_weights = (tmp_path / "first/checkpoint-1/model.safetensors").read_bytes()
    hub.add("model", "books", {"model.safetensors": earlier_weights})
    train_tiny(tmp_path / "second", *options, *PUSH, "--hub_always_push")
    assert earlier_weights in {content for _, content in hub.model("books").list_blobs().values()}


def test_a_full_quota_is_reported_as_such(hub, segments_directory, capsys):
    hub.quota_bytes = 100
    assert publish_with("--model", segments_directory, "--hub_model_id", "books") == 1
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert "storage quota is full" in last_line and "token" not in last_line


def test_invalid_card_metadata_is_rejected(hub, tmp_path):
    (tmp_path / "README.md").write_text("---\nbase_model: /home/me/bert\n---\n")
    with pytest.raises(InputError, match='"base_model" cannot be'):
        Repository("books", "model").commit("Add a card", list_files(tmp_path))


def test_a_model_trained_elsewhere_is_published_once_it_is_calibrated(
    hub, segments_directory, tmp_path, capsys
):
    directory = shutil.copytree(segments_directory, tmp_path / "model")
    model = load_model(segments_directory)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.mul_(0.9)
    model.save_pretrained(directory)
    assert publish_with("--model", directory, "--hub_model_id", "books") == 1
    assert "model.calibrate" in capsys.readouterr().err

    books = list(tiny.books(0, 6, 0))
    model.calibrate([book["text"] for book in books], [book["label"] for book in books])
    model.save_pretrained(directory)
    assert publish_with("--model", directory, "--hub_model_id", "books") == 0
    card = ModelCard(hub.model("books").files()["README.md"].decode())
    assert "No evaluation is recorded" in card.text
    assert not card.data.eval_results


def test_only_the_model_is_published(hub, segments_directory, recognizer, tmp_path):
    directory = shutil.copytree(segments_directory, tmp_path / "model")
    for name in ("manuscript.txt", "notes.json", "secrets.py"):
        (directory / name).write_text("for my eyes only")
    config = json.loads((directory / "config.json").read_bytes())
    (directory / "config.json").write_text(json.dumps(config | {"masking": str(recognizer)}))
    hub.add("model", "books", EARLIER_REPOSITORY)

    assert publish_with("--model", directory, "--hub_model_id", "books") == 0
    files = hub.model("books").files()
    assert get_non_code_files(files) == {"LICENSE", *NON_CODE_FILES}
    assert files.keys() & {"counted.py", "base.py", "pipeline.py", "train.py"} == {"train.py"}
    assert_no_leak(hub.model("books"), "for my eyes only", tmp_path.parent)
    assert ModelCard(files["README.md"].decode()).data.eval_results


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ([], "give --hub_model_id"),
        (["--all", "--dataset", "mine.csv"], "not your own"),
        (["--hub_model_id", "books", "--dataset", "mine.csv"], "needs --hub_dataset_id"),
        (["--model", "typo", "--hub_model_id", "books"], "a finished model"),
        (["--pg2600", "typo"], "not a build of pg-2600"),
        (["--dataset", "mine.csv", "--hub_dataset_id", "open"], "is public; add --public"),
    ],
)
def test_an_invalid_command_uploads_nothing(hub, capsys, options, expected_message):
    hub.add("dataset", "open", private=False)
    assert publish_with(*options) == 1
    assert expected_message in capsys.readouterr().err
    assert [repo.files() for repo in hub.repos.values()] == [{}]


def test_one_command_publishes_the_default_model_and_the_benchmark(
    hub, segments_directory, tiny_encoder, tmp_path, monkeypatch
):
    bare = shutil.ignore_patterns("*.py", "README.md")
    default = shutil.copytree(segments_directory, tmp_path / "default", ignore=bare)
    monkeypatch.setattr(publish, "DEFAULT_MODEL", default)
    upstream = write_upstream(tmp_path / "upstream")
    monkeypatch.setattr(goodreads, "fetch_upstream", lambda *_: upstream)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")

    assert publish_with("--all", "--encoder", tiny_encoder, "--masking", "") == 0
    assert all(repo.private for repo in hub.repos.values())
    assert {"modeling_base.py", *NON_CODE_FILES} <= hub.model("hf-likeability").files().keys()
    assert "default/test.parquet" in hub.dataset("goodreads-maharjan").files()
    processed = hub.dataset("goodreads-maharjan-processed").files()
    assert {name.split("/")[0] for name in processed} == {
        "README.md",
        "raw",
        "trimmed",
        "segmented",
    }
    assert b"Maharjan, Arevalo" in processed["README.md"]


def test_the_cards_usage_runs_without_the_package(
    hub, segments_directory, book_table, tiny_encoder, recognizer, tmp_path, monkeypatch
):
    options = ["--model", segments_directory, "--hub_model_id", "books"]
    options += ["--dataset", book_table, "--hub_dataset_id", "stories", "--encoder", tiny_encoder]
    assert publish_with(*options, "--masking", recognizer, "--segment_length", 48) == 0
    assert_no_leak(hub.dataset("stories"), tmp_path.parent)

    text = tiny.story(100)
    (tmp_path / "book.txt").write_text(text)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    usages = [get_usage_example(hub.model("books")), get_usage_example(hub.dataset("stories"))]
    process = subprocess.run(
        [sys.executable, "-c", ISOLATED_SCRIPT, *usages],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    assert "tried to reach" not in process.stderr
    output = json.loads(process.stdout.splitlines()[-1])

    model = load_model(segments_directory)
    assert output["results"] == model.predict([text, text])
    rows = output["rows"]
    book = next(book for book in tiny.books() if book["split"] == "test")
    assert {(row["id"], row["label"]) for row in rows.values()} == {(book["id"], book["label"])}
    assert rows["raw"]["text"] == book["text"]
    assert rows["trimmed"]["text"] == model.prepare(book["text"]).prose
    assert rows["masked"]["text"] == rows["trimmed"]["text"].replace("friend", "[CHARACTER]")
    assert "[CHARACTER]" in rows["masked"]["text"]
    model.tokenizer.add_tokens(["[CHARACTER]"], special_tokens=True)
    assert (
        rows["segmented"]["input_ids"]
        == model.processor.segmenter(rows["masked"]["text"]).input_ids
    )
