"""Publishes a dataset at each step of its processing, produced by the code that training uses."""

import re
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import ClassLabel, Dataset, concatenate_datasets
from huggingface_hub import DatasetCard, DatasetCardData

from hf_likeability.argument_parser import argument
from hf_likeability.corpora import BENCHMARK, LABELS
from hf_likeability.corpora.builders.dataset_directory import CARD_FILE, FORMAT_VERSION
from hf_likeability.corpora.storage import BATCH_ROWS
from hf_likeability.models import processing_masking
from hf_likeability.models.configuration_encoder import EncoderConfig
from hf_likeability.models.processing_encoder import EncoderProcessor
from hf_likeability.models.processing_masking import CHARACTER, CharacterMasker
from hf_likeability.models.processing_segments import WORDS_PER_CHUNK
from hf_likeability.models.prose import TRIMMINGS
from hf_likeability.publishing.repository import Repository, list_files
from hf_likeability.tasks.likeability.arguments import LikeabilityArguments
from hf_likeability.tasks.likeability.segment_data import segment_books
from hf_likeability.training.dataset_arguments import DatasetArguments, get_recognizer_name
from hf_likeability.training.encoders import get_max_segment_length, load_encoder
from hf_likeability.training.preprocessing import map_books, prepare_splits

TEMPLATE = Path(__file__).with_name("processed_card.md")
CONFIGS = ("raw", "trimmed", "masked", "segmented")
_CHUNK = re.compile(rf"(?:\S+\s*){{1,{WORDS_PER_CHUNK}}}")


@dataclass
class ProcessingArguments(DatasetArguments):
    """The dataset to publish, and how to process it."""

    trimming: str = argument(
        LikeabilityArguments.trimming, "how to remove front matter", choices=TRIMMINGS
    )
    masking: str = argument("en_core_web_sm", "a spaCy pipeline or Hub NER model, or none")
    encoder: str = argument(
        LikeabilityArguments.encoder, "the Hub id or directory whose tokenizer is used"
    )
    segment_length: int = argument(LikeabilityArguments.segment_length, "tokens per segment")
    max_segments: int = argument(
        LikeabilityArguments.max_segments, "the maximum segments per book; 0 for all"
    )


def create_segmenting_processor(arguments: ProcessingArguments) -> EncoderProcessor:
    """Create the processor that segments the books, failing early on a missing dependency.

    Args:
        arguments: The processing options.

    Returns:
        The processor.
    """
    masking = get_recognizer_name(arguments.masking)
    encoder, tokenizer = load_encoder(
        LikeabilityArguments(encoder=arguments.encoder), add_character_token=bool(masking)
    )
    config = EncoderConfig(
        encoder_config=encoder.config,
        masking=masking,
        segment_length=min(arguments.segment_length, get_max_segment_length(encoder, tokenizer)),
        max_segments=arguments.max_segments,
    )
    processor = EncoderProcessor(config, tokenizer)
    processor.segmenter("A probe.")
    return processor


def push_processed(
    arguments: ProcessingArguments, processor: EncoderProcessor, repository: Repository
) -> None:
    """Upload one dataset config for each processing step.

    Args:
        arguments: The dataset and the processing options.
        processor: Segments the books.
        repository: The dataset repository.
    """
    books = arguments.load()
    prepared = prepare_splits(books, arguments.trimming)
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        for split, raw in books.items():
            metadata = raw.remove_columns("text").cast_column("label", ClassLabel(names=[*LABELS]))
            for config, columns in _build_configs(raw, prepared[split], processor).items():
                (directory / config).mkdir(exist_ok=True)
                concatenate_datasets([metadata, columns], axis=1).to_parquet(
                    directory / config / f"{split}.parquet", batch_size=BATCH_ROWS
                )
        card = _build_card(arguments, repository.id, books.num_rows, directory)
        card.save(directory / CARD_FILE)
        stale = [name for name in repository.list_files() if name.partition("/")[0] in CONFIGS]
        repository.commit("Upload the processed books", list_files(directory), remove=stale)
    print(f"Pushed {repository}", file=sys.stderr)


def _build_configs(
    raw: Dataset, prepared: Dataset, processor: EncoderProcessor
) -> dict[str, Dataset]:
    trimmed = prepared.select_columns("prose").rename_column("prose", "text")
    configs = {"raw": raw.select_columns("text"), "trimmed": trimmed}
    if recognizer := processor.config.masking:
        configs["masked"] = map_books(
            trimmed,
            _mask_names,
            depends_on=[processing_masking],
            desc="Masking",
            recognizer=recognizer,
            input_columns="text",
            fn_kwargs={"masker": CharacterMasker(recognizer)},
        )
    return configs | {"segmented": segment_books(processor, prepared)}


def _mask_names(prose: str, masker: CharacterMasker) -> dict[str, str]:
    """Mask in the segmenter's chunks, since a recognizer cannot take a whole book."""
    return {"text": "".join(masker(_CHUNK.findall(prose)))}


def _build_card(
    arguments: ProcessingArguments, name: str, sizes: dict[str, int], directory: Path
) -> DatasetCard:
    configs = [
        {
            "config_name": config,
            "default": config == "raw",
            "data_files": [
                {"split": split, "path": f"{config}/{split}.parquet"} for split in sizes
            ],
        }
        for config in CONFIGS
        if (directory / config).exists()
    ]
    data = DatasetCardData(
        task_categories=["text-classification"], tags=["books", "hf-likeability"], configs=configs
    )
    masker_path = Path(arguments.masking)
    return DatasetCard.from_template(
        data,
        template_path=str(TEMPLATE),
        name=name,
        books=sum(sizes.values()),
        splits=", ".join(f"`{split}` ({size})" for split, size in sizes.items()),
        version=version("hf-likeability"),
        format_version=FORMAT_VERSION,
        arguments=arguments,
        masking=masker_path.name if masker_path.exists() else arguments.masking,
        encoder=None if Path(arguments.encoder).exists() else arguments.encoder,
        character=CHARACTER,
        has_benchmark=BENCHMARK in arguments.dataset_names or arguments.add_benchmark,
    )
