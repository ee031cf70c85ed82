"""`likeability publish`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import transformers

from hf_likeability.argument_parser import argument
from hf_likeability.cli import create_parser
from hf_likeability.corpora import BENCHMARK
from hf_likeability.corpora.builders import goodreads, pg2600
from hf_likeability.corpora.builders.dataset_directory import list_built_files
from hf_likeability.models.errors import InputError
from hf_likeability.packaged import DEFAULT_MODEL
from hf_likeability.publishing.datasets import push_dataset_directory
from hf_likeability.publishing.repository import Repository
from hf_likeability.tasks.export import ModelExport
from hf_likeability.tasks.likeability.processed_dataset import (
    ProcessingArguments,
    create_segmenting_processor,
    push_processed,
)

DEFAULT_MODEL_ID = "hf-likeability"
PROCESSED_ID = f"{BENCHMARK}-processed"


@dataclass
class PublishArguments(ProcessingArguments):
    """What to upload, and where."""

    all: bool = argument(False, "publish the default model and the benchmark under your account")
    pg2600: str | None = argument(None, "publish this build of pg-2600 under your account")
    model: str | None = argument(None, "a saved model's directory; by default, the package's model")
    hub_model_id: str | None = argument(None, "the repository for the model")
    hub_dataset_id: str | None = argument(None, "the repository for the processed --dataset")
    hub_revision: str | None = argument(None, "the branch to push the model to")
    hub_token: str | None = argument(None, "by default, that of `hf auth login` or HF_TOKEN")
    public: bool = argument(False, "create public repositories, and allow ones that are public")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.all:
            if self.model or self.dataset != BENCHMARK:
                raise InputError("--all is for the default model and the benchmark, not your own")
            self.hub_model_id = self.hub_model_id or DEFAULT_MODEL_ID
            self.hub_dataset_id = self.hub_dataset_id or PROCESSED_ID
        if self.model and not self.hub_model_id:
            raise InputError("--model needs --hub_model_id, the repository to push to")
        if self.dataset != BENCHMARK and not self.hub_dataset_id:
            raise InputError("--dataset needs --hub_dataset_id, the repository for its texts")
        if not (self.hub_model_id or self.hub_dataset_id or self.pg2600):
            raise InputError("give --hub_model_id, --hub_dataset_id or --all")
        if self.pg2600 and not list_built_files(Path(self.pg2600), pg2600.NAME):
            raise InputError(f"{self.pg2600} is not a build of {pg2600.NAME}")


def run(argv: Sequence[str]) -> None:
    """Upload a model, datasets or both.

    Args:
        argv: The command line after `publish`.
    """
    transformers.logging.set_verbosity_error()
    arguments = PublishArguments(**vars(create_parser("publish", PublishArguments).parse(argv)))
    open_repository = partial(Repository, public=arguments.public, token=arguments.hub_token)
    # Every repository is opened before the first upload, so that any error comes at once.
    uploads = []
    if arguments.hub_model_id:
        export = ModelExport.from_directory(Path(arguments.model or DEFAULT_MODEL))
        target = open_repository(arguments.hub_model_id, "model", branch=arguments.hub_revision)
        uploads.append(partial(export.push, target))
    if arguments.all:
        uploads.append(partial(_push_benchmark, open_repository(BENCHMARK, "dataset")))
    if arguments.pg2600:
        target = open_repository(pg2600.NAME, "dataset")
        uploads.append(partial(push_dataset_directory, Path(arguments.pg2600), pg2600.NAME, target))
    if arguments.hub_dataset_id:
        target = open_repository(arguments.hub_dataset_id, "dataset")
        uploads.append(
            partial(push_processed, arguments, create_segmenting_processor(arguments), target)
        )
    for upload in uploads:
        upload()


def _push_benchmark(repository: Repository) -> None:
    with TemporaryDirectory() as name:
        goodreads.build_dataset(Path(name))
        push_dataset_directory(Path(name), BENCHMARK, repository)
