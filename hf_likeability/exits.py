"""Exit statuses and final error messages of every command and script."""

import os
import sys
from collections.abc import Callable

from hf_likeability.models.errors import InputError

INTERRUPTED_STATUS = 130
BROKEN_PIPE_STATUS = 141


def run_with_exit_status(command: Callable[[], int | None]) -> int:
    """Run a command, and report invalid input or an interruption in one line.

    Args:
        command: Returns the exit status, or None for 0.

    Returns:
        The exit status.
    """
    try:
        status = command() or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        discard_stdout()
        return BROKEN_PIPE_STATUS
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Repeat the command to resume from any saved state.", file=sys.stderr)
        return INTERRUPTED_STATUS


def discard_stdout() -> None:
    """Redirect a closed standard output to the null device, so that flushing it cannot fail."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
