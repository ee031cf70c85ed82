"""The evaluation record, from which tables and cards are generated."""

from collections.abc import Mapping
from typing import Any

EVALUATION_FILE = "evaluation.json"
FORMAT_VERSION = 1
MODEL_ROW = "model"

Record = Mapping[str, Any]  # the contents of a JSON file, or of an object in it
