"""Fine-tune a likeability model with the stock Trainer and LoRA, then calibrate and save it.

    python examples/finetune_with_peft.py runs/model books.jsonl runs/adapted

`books.jsonl` has the columns `text`, `label` (1 for liked, else 0) and `split` (`train` or
`validation`). The script needs transformers, datasets and peft, but not hf-likeability.
"""

import sys
from pathlib import Path

from datasets import Dataset
from pandas import read_json
from peft import LoraConfig, get_peft_model
from transformers import (
    AutoModelForSequenceClassification,
    AutoProcessor,
    Trainer,
    TrainingArguments,
)


def main(model_name: str, books_file: str, output_directory: str) -> None:
    processor = AutoProcessor.from_pretrained(model_name, trust_remote_code=True)
    model = AutoModelForSequenceClassification.from_pretrained(model_name, trust_remote_code=True)
    adapter = LoraConfig(task_type="SEQ_CLS", r=8, target_modules="all-linear")
    peft_model = get_peft_model(model, adapter)

    # In memory, so that no copy of the texts is left in the `datasets` cache.
    books = Dataset.from_pandas(read_json(books_file, lines=True))
    train = books.filter(lambda row: row["split"] == "train")
    validation = books.filter(lambda row: row["split"] == "validation")

    arguments = TrainingArguments(
        str(Path(output_directory, "checkpoints")),
        per_device_train_batch_size=2,
        learning_rate=2e-4,
        num_train_epochs=1,
        save_strategy="no",
    )
    features = train.map(lambda rows: processor(rows["text"]), batched=True, batch_size=16)
    Trainer(peft_model, arguments, train_dataset=features, processing_class=processor).train()

    # A calibration belongs to one set of weights, so merge first.
    model = peft_model.merge_and_unload()
    model.calibrate(validation["text"], validation["label"])
    model.save_pretrained(output_directory)


if __name__ == "__main__":
    main(*sys.argv[1:])
