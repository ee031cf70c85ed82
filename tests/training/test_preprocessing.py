import os

import pytest
import torch
from datasets import Dataset

from hf_likeability.training.preprocessing import map_books


@pytest.fixture
def two_threads():
    threads = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(threads)


@pytest.mark.usefixtures("two_threads")
@pytest.mark.parametrize(
    ("book_count", "recognizer", "is_forked"),
    [
        (200, None, True),
        (40, None, False),
        (40, "en_core_web_sm", True),
        (200, "dslim/bert-base-NER", False),
    ],
)
def test_torch_keeps_its_threads_only_where_it_can_use_them(book_count, recognizer, is_forked):
    observations = map_books(
        Dataset.from_dict({"id": range(book_count)}),
        lambda _: {"process": os.getpid(), "threads": torch.get_num_threads()},
        depends_on=[],
        desc="Testing",
        recognizer=recognizer,
    )
    assert (os.getpid() not in set(observations["process"])) == is_forked
    assert set(observations["threads"]) == {1 if is_forked else 2}
    assert torch.get_num_threads() == 2
