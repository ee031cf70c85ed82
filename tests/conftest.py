import atexit
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Removed from the environment, so that only the real-data checks can find the directory.
DATA_DIRECTORY = os.environ.pop("HF_LIKEABILITY_DATA", None)

# Set before any Hugging Face library is imported: no network, no token, and no shared cache.
CACHE = tempfile.mkdtemp(prefix="likeability-tests-")
atexit.register(shutil.rmtree, CACHE, ignore_errors=True)
for name in ("HF_TOKEN", "HF_HUB_CACHE", "HF_DATASETS_CACHE", "HF_ASSETS_CACHE", "HF_ENDPOINT"):
    os.environ.pop(name, None)
os.environ.update(HF_HOME=CACHE, HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")


@pytest.fixture(scope="session")
def data_directory():
    if not DATA_DIRECTORY:
        pytest.skip("HF_LIKEABILITY_DATA is not set")
    return Path(DATA_DIRECTORY)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    import tiny

    return tiny.write_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def book_table(tmp_path_factory):
    import tiny

    return tiny.write_table(tmp_path_factory.mktemp("books") / "books.jsonl", tiny.books())


@pytest.fixture(scope="session")
def train_tiny(tiny_encoder, book_table):
    """Trains in this process. Later arguments override the tiny defaults."""
    from hf_likeability.tasks.run import train

    def run_training(output_directory, *arguments):
        defaults = ["--dataset", book_table, "--encoder", tiny_encoder, "--threads", 1]
        defaults += ["--learning_rate", 0.01, "--output_dir", output_directory]
        train(list(map(str, [*defaults, *arguments])))
        return output_directory

    return run_training


@pytest.fixture(scope="session")
def segments_directory(train_tiny, tmp_path_factory):
    """A first stage trained on the tiny books. Tests must not change it."""
    return train_tiny(tmp_path_factory.mktemp("segments"), "--num_train_epochs", 8)
