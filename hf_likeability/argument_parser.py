"""The argument parser of every command and script."""

import argparse
import difflib
from collections.abc import Sequence
from dataclasses import field
from typing import Any, NoReturn

from hf_likeability.models.errors import InputError


def argument(default: Any, description: str, **argparse_options: Any) -> Any:
    """Declare a dataclass field that is also a command-line argument.

    Args:
        default: The value when the argument is omitted.
        description: The help text.
        **argparse_options: Passed to `add_argument`, such as `choices`.

    Returns:
        The dataclass field.
    """
    return field(default=default, metadata={"help": description, **argparse_options})


class ArgumentParser(argparse.ArgumentParser):
    """Accepts `--a-b` and `--a_b` alike, and raises `InputError` for invalid arguments.

    Args:
        prog: The program's name in help and error messages.
        dataclass_types: Dataclasses whose fields become arguments, as in `HfArgumentParser`.
        **kwargs: Passed to `argparse.ArgumentParser`.
    """

    def __init__(
        self, prog: str | None = None, *, dataclass_types: Sequence[Any] = (), **kwargs: Any
    ) -> None:
        if dataclass_types:
            from transformers import HfArgumentParser  # slow to import

            kwargs |= {
                "parents": [HfArgumentParser(dataclass_types, add_help=False)],
                "formatter_class": argparse.ArgumentDefaultsHelpFormatter,
                "usage": "%(prog)s [options]",
            }
        super().__init__(prog, allow_abbrev=False, **kwargs)

    def parse(self, argv: Sequence[str]) -> argparse.Namespace:
        """Parse a command line, whose options and positional arguments may be intermixed.

        Args:
            argv: The arguments, without the program's name.

        Returns:
            The parsed values.

        Raises:
            InputError: If an argument is unknown or invalid.
        """
        values, unknown = self.parse_known(argv)
        if unknown:
            name = unknown[0].partition("=")[0]
            matches = difflib.get_close_matches(name, self._option_string_actions, n=1)
            hint = f"; did you mean {matches[0]}?" if matches else ""
            self.error(f"unknown argument {unknown[0]}{hint}")
        return values

    def parse_known(self, argv: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
        """Like `parse`, but without rejecting unknown arguments.

        Args:
            argv: The command line, without the program's name.

        Returns:
            The parsed values, and the unknown arguments.
        """
        options = {option.replace("_", "-"): option for option in self._option_string_actions}
        parts = (token.partition("=") for token in argv)
        return self.parse_known_intermixed_args(
            [options.get(name.replace("_", "-"), name) + "".join(rest) for name, *rest in parts]
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")
