import pytest
import tiny
import tiny_works
from tasks.fragments.runs import train_model


@pytest.fixture(scope="session")
def author_table(tmp_path_factory):
    return tiny.write_table(
        tmp_path_factory.mktemp("works") / "a.jsonl", tiny_works.create_author_rows()
    )


@pytest.fixture(scope="session")
def level_table(tmp_path_factory):
    rows = tiny_works.create_level_rows()
    return tiny.write_table(tmp_path_factory.mktemp("works") / "l.jsonl", rows)


@pytest.fixture(scope="session")
def authorship_directory(tmp_path_factory, author_table):
    return train_model(tmp_path_factory.mktemp("ngrams"), author_table, "--task authorship")


@pytest.fixture(scope="session")
def complexity_directory(tmp_path_factory, level_table, tiny_encoder):
    arguments = f"--task complexity --encoder {tiny_encoder}"
    return train_model(tmp_path_factory.mktemp("frozen"), level_table, arguments)
