import json
import lzma

import tiny

from hf_likeability.cli import main
from hf_likeability.corpora.user_data.works import read_works
from hf_likeability.tasks.run import train


def test_bangla_authors_are_distinguished_and_english_resembles_none(
    data_directory, tmp_path, capsys
):
    with lzma.open(data_directory / "bangla_authors" / "works.jsonl.xz") as lines:
        table = tiny.write_table(tmp_path / "works.jsonl", list(map(json.loads, lines)))
    arguments = f"--task authorship --max_fragments 6 --skip_test --dataset {table}"
    train([*arguments.split(), "--output_dir", str(tmp_path / "model")])
    protocols = json.loads((tmp_path / "model/evaluation.json").read_bytes())["protocols"]
    rows = protocols["cross-validation"]["rows"]
    assert rows["model"]["accuracy"]["value"] > max(
        0.6, rows["Burrows's Delta"]["accuracy"]["value"]
    )

    capsys.readouterr()
    english = data_directory / "manuscripts" / "alice_excerpt.docx"
    assert main(["attribute", str(english), f"--model={tmp_path / 'model'}", "--format=json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["resembles_none"]


def test_clear_is_read_from_the_original_workbook(data_directory):
    workbook = str(data_directory / "clear" / "CLEAR_corpus_final.xlsx")
    splits = read_works(workbook, "level", columns={"text": "Excerpt", "level": "BT_easiness"})
    assert sum(map(len, splits.values())) == 4724
    assert not set(splits["train"]["source"][:]) & set(splits["test"]["source"][:])
