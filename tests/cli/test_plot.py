import pytest
import tiny

from hf_likeability.cli import main
from hf_likeability.models.modeling_encoder import EncoderPreTrainedModel


def run_plot(*argv):
    return main(["plot", *map(str, argv)])


@pytest.mark.parametrize(("plot_type", "legend"), [("pca", "not liked"), ("tsne", "Poetry")])
def test_book_embeddings_are_plotted(plot_type, legend, segments_directory, book_table, tmp_path):
    path = tmp_path / "plot.svg"
    books = ["--dataset", book_table, "--split", "train", "validation"]
    assert run_plot(plot_type, "--model", segments_directory, *books, "--output", path) == 0
    assert "33 books" in path.read_text() and legend in path.read_text()


def test_attention_is_plotted_from_cached_embeddings(
    train_tiny, segments_directory, book_table, tmp_path, monkeypatch
):
    argv = ["--head", "genre-aware", "--first_stage", segments_directory, "--head_epochs", 1]
    argv += ["--features", "bert", "density", "readability"]
    model, path = train_tiny(tmp_path / "model", *argv), tmp_path / "plot.svg"
    monkeypatch.setattr(EncoderPreTrainedModel, "embed_segments", pytest.fail)
    assert run_plot("attention", "--model", model, "--dataset", book_table, "--output", path) == 0
    assert "density" in path.read_text() and "readability" in path.read_text()


def test_trimming_plot_marks_the_cut_and_escapes_the_name(tmp_path):
    book, path = tmp_path / "$a^{$.txt", tmp_path / "plot.svg"
    book.write_text("TITLE\n" * 12 + tiny.story(words=3000).replace("\n\n", "\n"))
    assert run_plot("trimming", book, "--output", path) == 0
    assert "12 lines are trimmed" in path.read_text() and book.name in path.read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("pca --output {directory}/a.png", "takes a --model"),
        ("trimming --output {directory}/a.png", "takes a manuscript"),
        ("pca --model {model} --output {directory}/a.txt", "must end in .png"),
        ("pca --model {model} --output {directory}/no/a.png", "directory does not exist"),
        ("attention --model {model} --output {directory}/a.png", "has no attention"),
    ],
)
def test_invalid_arguments_give_one_error_line(
    command, message, segments_directory, tmp_path, capsys
):
    assert run_plot(*command.format(directory=tmp_path, model=segments_directory).split()) == 1
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not list(tmp_path.iterdir())


def test_only_an_earlier_plot_is_replaced(tmp_path, capsys):
    (tmp_path / "book.txt").write_text(tiny.story())
    (tmp_path / "novel.pdf").write_bytes(b"%PDF-1.7")
    assert run_plot("trimming", tmp_path / "book.txt", "--output", tmp_path / "novel.pdf") == 1
    assert "not an earlier plot" in capsys.readouterr().err
    for name in ("a.pdf", "a.png", "a.svg") * 2:
        assert run_plot("trimming", tmp_path / "book.txt", "--output", tmp_path / name) == 0
