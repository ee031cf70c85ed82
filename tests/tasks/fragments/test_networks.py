import pytest
import tiny
import tiny_works
from safetensors.torch import load_file
from tasks.fragments.runs import NETWORK_ARGUMENTS, ULMFIT_ARGUMENTS, read_metrics, train_model
from tiny_works import create_work

from hf_likeability.loading import load_model
from hf_likeability.training.trainer import BookTrainer

RECIPES = {
    "char-cnn-pretrained": "--segment_length 100 --dropout 0.1 --num_train_epochs 12",
    "cnn-lstm": "--segment_length 60 --embedding_size 16 --embeddings word2vec-cbow",
    "ulmfit-subwords": f"{ULMFIT_ARGUMENTS} --segment_length 50 --max_segments 1",
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_network_beats_chance_and_stores_no_word(tmp_path, author_table, recipe):
    train_model(tmp_path, author_table, f"--recipe {recipe} {NETWORK_ARGUMENTS} {RECIPES[recipe]}")
    assert read_metrics(tmp_path)["model"]["accuracy"] > 0.5  # chance is 1/3
    assert load_model(tmp_path, "authorship").is_calibrated
    words = {word.encode() for word in create_work("Ada", 0).replace("।", "").split()}
    for file in filter(lambda path: path.is_file(), tmp_path.iterdir()):
        content = file.read_bytes()
        assert not any(word in content for word in words), file


def test_layers_are_unfrozen_from_the_top_at_decreasing_rates(tmp_path, author_table, monkeypatch):
    stages, fit = [], BookTrainer.fit

    def record_learning_rates(trainer):
        fit(trainer)
        stages.append(sorted({group["initial_lr"] for group in trainer.optimizer.param_groups}))

    monkeypatch.setattr(BookTrainer, "fit", record_learning_rates)
    arguments = f"--recipe ulmfit-words {NETWORK_ARGUMENTS} {ULMFIT_ARGUMENTS} --max_steps 1"
    arguments += " --unfreezing_epochs 1 --language_model_epochs 1 --skip_test --max_fragments 1"
    train_model(tmp_path, author_table, f"{arguments} --layer_rate_ratio 2 --learning_rate 0.016")
    assert [len(rates) for rates in stages] == [1, 1, 2, 3, 4, 1, 2, 3, 5]
    assert stages[-1] == pytest.approx([0.001, 0.002, 0.004, 0.008, 0.016])


def test_a_run_interrupted_between_stages_resumes_exactly(tmp_path, author_table, monkeypatch):
    rows = [{"text": create_work("Dee", seed)} for seed in (1, 2)]
    corpus = tiny.write_table(tmp_path / "corpus.jsonl", rows)
    arguments = f"--recipe ulmfit-characters {ULMFIT_ARGUMENTS} --max_steps 2 --segment_length 30 "
    arguments += f"--max_fragments 1 --pretraining_corpus {corpus} --skip_test --use_cpu "
    arguments += "--unfreezing_epochs 1 --per_device_train_batch_size 4"
    expected, fit = train_model(tmp_path / "expected", author_table, arguments), BookTrainer.fit

    def interrupt_second_stage(trainer):
        if trainer.args.output_dir.endswith("unfreezing-2"):
            raise KeyboardInterrupt
        fit(trainer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BookTrainer, "fit", interrupt_second_stage)
        train_model(tmp_path / "resumed", author_table, arguments)
    weights = train_model(tmp_path / "resumed", author_table, arguments) / "model.safetensors"
    assert weights.read_bytes() == (expected / "model.safetensors").read_bytes()


@pytest.mark.parametrize("head", ["frozen", "fine-tuned"])
def test_an_encoder_model_starts_from_the_pretrained_weights(tmp_path, tiny_encoder, head):
    table = tiny.write_table(tmp_path / "works.jsonl", tiny_works.create_author_rows(each=2))
    arguments = f"--task authorship --head {head} --encoder {tiny_encoder} --max_steps 1"
    model = load_model(train_model(tmp_path / "model", table, arguments), "authorship")
    pretrained = load_file(tiny_encoder / "model.safetensors")
    expected = pretrained["distilbert.embeddings.word_embeddings.weight"]
    assert (model.get_input_embeddings().weight.cpu() - expected).abs().max() < 1e-3
    assert len(model.predict(create_work("Ada", 9))[0]["candidates"]) == 3


def test_a_long_held_out_work_is_excluded_from_pretraining(tmp_path, caplog):
    rows = [
        row | {"text": create_work(row["author"], row["title"], words=4000)}
        for row in tiny_works.create_author_rows(each=3)
    ]
    table = tiny.write_table(tmp_path / "long.jsonl", rows)
    arguments = "--recipe char-cnn-pretrained --segment_length 50 --max_steps 1 --max_fragments 10"
    train_model(tmp_path / "model", table, f"{arguments} --skip_test --pretraining_corpus {table}")
    assert "Not pretraining on 6 held-out" in caplog.text
