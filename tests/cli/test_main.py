import subprocess
import sys
from pathlib import Path

import pytest
import tiny

from hf_likeability.cli import main


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "hf_likeability", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "score" in process.stdout
    assert "numpy" not in process.stderr


def test_default_model_runs_without_heavy_libraries(tmp_path):
    story = str(Path(__file__).parents[2] / "examples" / "the-ferry-bell.txt")
    table = tmp_path / "books.csv"
    table.write_text(f"path\n{story}\n")
    commands = [
        ["score", story],
        ["score", str(table), "--output", str(tmp_path / "ranking.csv")],
        ["report", story, "--output", str(tmp_path / "report.html")],
        ["compare", story, story, "--output", str(tmp_path / "changes.html")],
    ]
    script = (
        "import sys\n"
        "from hf_likeability.cli import main\n"
        f"assert not any(map(main, {commands!r}))\n"
        "print(*sys.modules)\n"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
    heavy_modules = {"torch", "transformers", "scipy", "sklearn", "datasets", "pandas", "httpx"}
    assert not heavy_modules.intersection(process.stdout.splitlines()[-1].split())


def test_text_prints_only_the_prose(tmp_path, capsys):
    story = tiny.story()
    path = tmp_path / "book.txt"
    path.write_text(f"Produced by Some Volunteers\n\n{story}\n\nEnd of Project Gutenberg's Tale\n")
    assert main(["text", str(path)]) == 0
    assert capsys.readouterr().out == story + "\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["text", "missing.txt"], "missing.txt"), (["text", "a", "--x"], "--x"), (["rank"], "rank")],
)
def test_invalid_input_gets_a_one_line_error(arguments, message, capsys):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and message in line
