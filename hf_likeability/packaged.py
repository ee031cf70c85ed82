"""The directory of the packaged model. Importing this module does not import torch."""

from pathlib import Path

DEFAULT_MODEL = Path(__file__).parent / "default_model"
