import os
import threading

import pytest

from hf_likeability.models.errors import InputError
from hf_likeability.outputs import replace_atomically, write_atomically


@pytest.fixture
def output(tmp_path):
    path = tmp_path / "ranking.csv"
    path.write_text("complete")
    return path


@pytest.mark.parametrize(
    ("failure", "expected_error"),
    [(OSError(28, "No space left on device"), InputError), (KeyboardInterrupt, KeyboardInterrupt)],
)
def test_failed_write_preserves_the_output_and_leaves_no_file(output, failure, expected_error):
    with pytest.raises(expected_error), replace_atomically(output) as temporary_path:
        temporary_path.write_text("part")
        raise failure
    assert output.read_text() == "complete"
    assert list(output.parent.iterdir()) == [output]


def test_write_follows_symlink_and_preserves_permissions(output):
    output.chmod(0o600)
    link = output.with_name("link.csv")
    link.symlink_to(output)
    write_atomically(link, "é")
    assert link.is_symlink()
    assert output.read_bytes() == "é".encode()
    assert output.stat().st_mode & 0o777 == 0o600


def test_named_pipe_is_written_directly(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=write_atomically, args=(pipe, b"rows"))
    writer.start()
    assert pipe.read_bytes() == b"rows"
    writer.join()
    assert pipe.is_fifo()
