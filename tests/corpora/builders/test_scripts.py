import runpy
import sys
from pathlib import Path

import pytest
from hub_double import serve_hub  # noqa: F401

SCRIPTS = Path(__file__).parents[3] / "dataset_scripts"


@pytest.fixture
def run_script(tmp_path, monkeypatch):
    def run_script(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, "--output", str(tmp_path / "out"), *arguments])
        with pytest.raises(SystemExit) as exit_info:
            runpy.run_path(str(SCRIPTS / name), run_name="__main__")
        return exit_info.value.code

    return run_script


@pytest.mark.parametrize("name", sorted(path.name for path in SCRIPTS.glob("*.py")))
def test_missing_source_gives_one_error_line(run_script, name, capsys):
    assert run_script(name, "--source", "typo") == 1
    assert capsys.readouterr().err == "error: typo: no such file or directory\n"


def test_unknown_argument_gives_one_error_line(run_script, capsys):
    assert run_script("pg_rated.py", "--min_rating", "5") == 1
    assert "did you mean --min-ratings?" in capsys.readouterr().err


def test_a_push_is_private_and_holds_only_the_dataset(run_script, hub, tiny_benchmark):
    assert run_script("goodreads_maharjan.py", "--push_to_hub", "books") == 0
    assert hub.dataset("books").private
    assert len(hub.dataset("books").files()) == 7


def test_public_repository_requires_public_argument(
    run_script, hub, tiny_benchmark, tmp_path, capsys
):
    hub.add("dataset", "books", private=False)
    assert run_script("goodreads_maharjan.py", "--push-to-hub", "books") == 1
    assert "is public" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    assert run_script("goodreads_maharjan.py", "--push-to-hub", "books", "--public") == 0


def test_a_missing_token_is_found_before_building(run_script, hub, monkeypatch, capsys):
    monkeypatch.delenv("HF_TOKEN")
    assert run_script("goodreads_maharjan.py", "--push-to-hub", "books") == 1
    assert "hf auth login" in capsys.readouterr().err


def test_failed_upload_gives_one_error_line_and_keeps_build(
    run_script, hub, tiny_benchmark, tmp_path, capsys
):
    hub.accepts = lambda files: False
    assert run_script("goodreads_maharjan.py", "--push-to-hub", "books") == 1
    assert capsys.readouterr().err.splitlines()[-1].startswith("error: cannot push to reader/books")
    assert (tmp_path / "out/README.md").exists()
