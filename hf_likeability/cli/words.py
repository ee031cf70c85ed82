"""`likeability words`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from hf_likeability.argument_parser import argument
from hf_likeability.cli import create_parser
from hf_likeability.evaluation.tables import format_markdown_table
from hf_likeability.models.prose import TRIMMINGS
from hf_likeability.tasks.likeability.pmi import count_words, rank_words_by_pmi
from hf_likeability.training.arguments import check_range
from hf_likeability.training.dataset_arguments import DatasetArguments, get_recognizer_name
from hf_likeability.training.preprocessing import prepare_books


@dataclass
class WordsArguments(DatasetArguments):
    """The dataset, and how its words are counted."""

    masking: str | None = argument(
        None, "list again without the names that this spaCy or Hub model finds"
    )
    max_words: int = argument(0, "read only this many words of each book; 0 reads all of it")
    top: int = argument(25, "how many words to list for each class")
    trimming: str = argument("cautious", "how to remove front matter", choices=TRIMMINGS)


def run(argv: Sequence[str]) -> None:
    """Print the words of highest PMI with each label in the training split.

    Args:
        argv: The command line after `words`.
    """
    arguments = WordsArguments(**vars(create_parser("words", WordsArguments).parse(argv)))
    check_range(arguments, "top", minimum=1)
    check_range(arguments, "max_words", minimum=0)
    books = prepare_books(arguments.load()["train"], arguments.trimming)
    recognizers: dict[str, str | None] = {"": None}
    if get_recognizer_name(arguments.masking):
        recognizers[", masked"] = arguments.masking
    header, columns = [], []
    for suffix, recognizer in recognizers.items():
        counts = count_words(books, max_words=arguments.max_words, recognizer=recognizer)
        not_liked, liked = rank_words_by_pmi(counts, arguments.top)
        for title, ranking in (("Liked", liked), ("Not liked", not_liked)):
            header += [title + suffix, "PMI"]
            columns += [[word for word, _ in ranking], [f"{pmi:.4f}" for _, pmi in ranking]]
    print(format_markdown_table(header, list(zip_longest(*columns, fillvalue=""))))
