"""Runs code as someone would who has transformers but not this package."""

import json
import subprocess
import sys

PRELUDE = "import sys; sys.modules['hf_likeability'] = None\n"


def run_without_package(code, *arguments, **options):
    """The JSON on the last line that the code prints."""
    command = [sys.executable, "-c", PRELUDE + code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, input="", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])
