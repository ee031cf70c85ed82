import errno
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from scoring_fixtures import TINY_MODEL

import hf_likeability
from hf_likeability.cli import main
from hf_likeability.inference.submissions import Submission

ROOT = Path(__file__).parents[2]


def run_score(*arguments):
    return main(["score", *map(str, arguments)])


def run_python(*arguments, stdout=subprocess.PIPE):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=600)


def interrupt_at(file_name, monkeypatch):
    read = Submission.read

    def read_or_interrupt(self):
        if self.path.name == file_name:
            raise KeyboardInterrupt
        return read(self)

    monkeypatch.setattr(Submission, "read", read_or_interrupt)


def test_json_has_one_object_a_file_and_an_error_sets_the_status(book_directory, capsys):
    assert run_score(book_directory, "--format", "json") == 0
    assert json.loads(capsys.readouterr().out) == hf_likeability.score(book_directory)
    assert run_score(book_directory, "--format", "json", "missing.txt") == 1
    stdout, stderr = capsys.readouterr()
    assert [("error" in result) for result in json.loads(stdout)] == [False, False, False, True]
    assert "missing.txt" in stderr


def test_single_book_gets_a_summary(book_directory, capsys):
    assert run_score(book_directory / "a.docx", "--full_words", "90,000", "--genre", "poe") == 0
    summary = capsys.readouterr().out
    for expected in ("The Salt Orchard", "Poetry", "a book of 90,000"):
        assert expected in summary


def test_as_one_book_gives_one_result(book_directory, capsys):
    assert run_score(book_directory, "--as-one-book", "--format", "json") == 0
    assert [r["path"] for r in json.loads(capsys.readouterr().out)] == [str(book_directory)]


def test_encoder_model_ranks_books(book_directory, segments_directory, capsys):
    assert run_score(book_directory, "--model", segments_directory) == 0
    table = capsys.readouterr().out
    assert table.index("b.txt") < table.index("c.txt")


@pytest.mark.parametrize(("name", "start"), [("out.csv", "rank,path,"), ("out.json", "[")])
def test_output_replaces_a_ranking_and_no_other_file(book_directory, tmp_path, capsys, name, start):
    output = tmp_path / name
    assert [run_score(book_directory, "--output", output) for _ in range(2)] == [0, 0]
    assert output.read_text("utf-8-sig").startswith(start)
    assert not capsys.readouterr().out
    output.write_text("path,label\n")
    assert run_score(book_directory, "--output", output) == 1
    assert output.read_text() == "path,label\n"


@pytest.mark.parametrize(
    ("output", "message"),
    [("b.txt", "could be a manuscript"), ("no/out.csv", "cannot write"), ("out.xlsx", "--format")],
)
def test_bad_output_is_rejected_before_scoring(
    book_directory, cache_directory, capsys, output, message
):
    assert run_score(book_directory, "--output", book_directory / output) == 1
    assert message in capsys.readouterr().err
    assert not cache_directory.exists()


@pytest.mark.parametrize("failure", ["typo", "partial typo", "no result", "write", "interrupt"])
def test_failed_run_preserves_the_earlier_ranking(book_directory, tmp_path, monkeypatch, failure):
    output = tmp_path / "ranking.csv"
    assert run_score(book_directory, "--output", output) == 0
    expected, entries = output.read_bytes(), set(tmp_path.iterdir())
    arguments = {
        "typo": [tmp_path / "boks"],
        "partial typo": [book_directory / "b.txt", tmp_path / "boks"],
        "no result": [book_directory, "--full-words", 1],
    }.get(failure, [book_directory, "--no-cache", "--genre", "Poetry"])

    def fail_with_full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    if failure == "write":
        monkeypatch.setattr(os, "fsync", fail_with_full_disk)
    if failure == "interrupt":
        interrupt_at("c.txt", monkeypatch)
    assert run_score(*arguments, "--output", output) == (130 if failure == "interrupt" else 1)
    assert output.read_bytes() == expected
    assert set(tmp_path.iterdir()) == entries


def test_interrupted_run_prints_and_caches_finished_books(book_directory, read_file_names, capsys):
    with pytest.MonkeyPatch.context() as patch:
        interrupt_at("c.txt", patch)
        assert run_score(book_directory, "--format", "json") == 130
    stdout, stderr = capsys.readouterr()
    assert len(json.loads(stdout)) == 2
    assert "2 of 3" in stderr
    assert run_score(book_directory) == 0
    assert read_file_names == ["a.docx", "b.txt", "c.txt"]


@pytest.mark.parametrize("output_format", ["table", "csv"])
def test_closed_pipe_is_not_an_error(book_directory, output_format):
    read_end, write_end = os.pipe()
    os.close(read_end)
    arguments = ["score", book_directory, "--model", TINY_MODEL, "--format", output_format]
    process = run_python("-m", "hf_likeability", *arguments, stdout=write_end)
    os.close(write_end)
    assert (process.returncode, process.stderr) == (0, "")


def test_script_without_a_main_guard_can_use_workers(book_directory, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import json, sys, hf_likeability\n"
        "from hf_likeability.inference import scoring\n"
        "scoring.MIN_BOOKS_FOR_WORKERS = scoring.MAX_PROCESSES = 1\n"
        "print(json.dumps(hf_likeability.score(*sys.argv[1:], cache=False)))\n"
        "assert 'hf_likeability.inference.process_pool' in sys.modules\n"
    )
    process = run_python(script, book_directory, TINY_MODEL)
    assert (process.returncode, process.stderr) == (0, "")
    assert json.loads(process.stdout) == hf_likeability.score(book_directory)


def test_two_ranks_give_one_result_a_book_and_stop_their_threads(book_directory, tmp_path):
    script = tmp_path / "rank.py"
    script.write_text(
        "import pathlib, runpy\n"
        "try:\n"
        "    runpy.run_module('hf_likeability', run_name='__main__')\n"
        "finally:\n"
        "    for thread in pathlib.Path('/proc/self/task').glob('*/comm'):\n"
        "        assert 'gloo' not in thread.read_text(), 'a gloo thread is still running'\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    process = run_python(
        *("-m", "accelerate.commands.launch", "--config_file", ROOT / "accelerate_config.yaml"),
        *("--main_process_port", port, script),
        *("score", book_directory, "--model", TINY_MODEL, "--format", "json", "--no-cache"),
    )
    assert process.returncode == 0, process.stderr
    assert json.loads(process.stdout) == hf_likeability.score(book_directory)
