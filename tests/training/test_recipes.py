import pytest

from hf_likeability.models.errors import InputError
from hf_likeability.packaged import DEFAULT_MODEL
from hf_likeability.tasks.parsing import parse_arguments
from hf_likeability.training.recipes import list_recipes


def parse(*argv):
    return parse_arguments([*map(str, argv), "--threads", "1"])


@pytest.mark.parametrize("recipe", list_recipes())
def test_every_packaged_recipe_parses(recipe):
    assert parse("--recipe", recipe)[0].recipe == recipe


def test_arguments_override_the_recipe_which_overrides_the_defaults():
    settings, arguments = parse("--recipe", "thesis", "--overlap=0")
    assert (settings.overlap, settings.max_segments, settings.trimming) == (0, 30, "cusum")
    assert (arguments.learning_rate, arguments.num_train_epochs) == (3.969e-5, 1)
    assert settings.dataset_config == "first-1000-sentences"
    assert parse("--recipe", "thesis", "--dataset", "books.csv")[0].dataset_config is None


def test_a_user_recipe_is_parsed_like_a_command_line(tmp_path):
    path = tmp_path / "recipe.yaml"
    path.write_text(
        "eval_strategy: no\nlearning_rate: 1e-4\nstop_early: false\nmasking: null\ndataset: [a, b]"
    )
    settings, arguments = parse("--recipe", path)
    assert (arguments.eval_strategy, arguments.learning_rate) == ("no", 1e-4)
    assert (settings.stop_early, settings.masking, settings.dataset) == (False, None, ["a", "b"])


def test_model_name_or_path_determines_the_head(segments_directory):
    settings, _ = parse("--model_name_or_path", "default")
    assert (settings.head, settings.model_name_or_path) == ("counted", str(DEFAULT_MODEL))
    assert parse("--model_name_or_path", segments_directory, "--head", "svm")[0].head == "svm"


@pytest.mark.parametrize(
    ("command_line", "expected_message"),
    [
        ("--lerning_rate 1", "unknown argument --lerning_rate; did you mean --learning_rate"),
        ("--recipe theses", "no recipe theses"),
        ("--recipe char-cnn --task likeability", "is for --task authorship"),
        ("--task poems", "invalid choice"),
        ("--head ngrams", "--task likeability has no --head ngrams"),
        ("--vocabulary_size 100", "--vocabulary_size does not apply to --task likeability"),
        ("--task summaries --sampler random", "--sampler does not apply to --task summaries"),
        ("--task authorship --dataset a b", "several values of --dataset"),
        ("--model_name_or_path default --max_segments 4", "determines --max_segments"),
        ("--model_name_or_path default --head svm", "is a model of --head counted"),
        ("--model_name_or_path default --task authorship", "is a model of --task likeability"),
        ("--alpha 2", "between 0 and 1"),
        ("--rating_weight nan", "--rating_weight must be a finite number"),
        ("--learning_rate nan", "--learning_rate must be a finite number"),
        ("--num_train_epochs 0", "must be above 0"),
        ("--per_device_train_batch_size 0", "must be at least 1"),
        ("--seed -1", "--seed must be between"),
        ("--label_smoothing_factor 0.1", "--label_smoothing_factor is not supported"),
        ("--report_to nowhere", "--report_to: nowhere is not supported"),
        ("--bf16 --fp16", "fp16"),
    ],
)
def test_invalid_arguments_give_one_line(command_line, expected_message):
    with pytest.raises(InputError, match=expected_message) as error:
        parse(*command_line.split())
    assert "\n" not in str(error.value)
