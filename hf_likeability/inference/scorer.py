"""Scoring of manuscripts, where a failure becomes an error record instead of an exception."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hf_likeability.corpora.duplicates import compute_fingerprint
from hf_likeability.inference.saved_model import SavedModel
from hf_likeability.inference.submissions import Submission
from hf_likeability.models.book import Book
from hf_likeability.models.errors import InputError, get_first_line
from hf_likeability.models.predictor_bag_of_words import BagOfWordsPredictor
from hf_likeability.reading import Manuscript

if TYPE_CHECKING:
    from hf_likeability.models.modeling_likeability import LikeabilityPreTrainedModel

type Model = LikeabilityPreTrainedModel | BagOfWordsPredictor
# Either `error` alone, or the model's result with `title`, `author` and `fingerprint`.
Record = dict[str, Any]


def score_manuscript(
    model: Model, manuscript: Manuscript, *, genre: str | None = None, full_words: int | None = None
) -> Record:
    """Score one manuscript.

    Args:
        model: A loaded likeability model.
        manuscript: The book.
        genre: Its genre, or None to predict it.
        full_words: The whole book's length, when the manuscript is an excerpt.

    Returns:
        Its record, which has only `error` if it cannot be scored.
    """
    return score_batch(model, [(manuscript, {"genre": genre, "full_words": full_words})])[0]


def read_submission(submission: Submission) -> Record:
    """Read a book, without raising an exception.

    Args:
        submission: The file or directory to read.

    Returns:
        A record with either `manuscript` or `error`.
    """
    try:
        return {"manuscript": submission.read()}
    except Exception as error:
        return to_error_record(error)


def score_submission(model: SavedModel, submission: Submission) -> Record:
    """Read and score one book. Raises only if the model cannot be loaded.

    Args:
        model: A likeability model, loaded only if the book is readable.
        submission: The book and its options.

    Returns:
        The result of `score_manuscript`, or a record with `error`.
    """
    record = read_submission(submission)
    if "error" in record:
        return record
    return score_manuscript(model.load(), record["manuscript"], **submission.options)


def score_batch(model: Model, batch: Sequence[tuple[Manuscript, dict[str, Any]]]) -> list[Record]:
    """Score manuscripts in one call to the model.

    Args:
        model: A loaded likeability model.
        batch: Each manuscript with its keyword arguments to `model.prepare`.

    Returns:
        One record per manuscript. If the batch fails, each is scored alone, so that only the one
        that caused the failure gets an error.
    """
    records: dict[int, Record] = {}
    books: dict[int, Book] = {}
    for index, (manuscript, options) in enumerate(batch):
        try:
            books[index] = model.prepare(manuscript.text, **options)
        except Exception as error:
            records[index] = to_error_record(error)
    try:
        predictions = model.predict_books(list(books.values())) if books else []
    except Exception as error:
        if len(batch) == 1:
            return [to_error_record(error)]
        return [score_batch(model, [item])[0] for item in batch]
    for (index, book), prediction in zip(books.items(), predictions, strict=True):
        manuscript, _ = batch[index]
        records[index] = {
            "title": manuscript.title,
            "author": manuscript.author,
            **prediction,
            "fingerprint": compute_fingerprint(book.prose),
        }
    return [records[index] for index in range(len(batch))]


def to_error_record(error: Exception) -> Record:
    """Describe an exception in one line.

    Args:
        error: An `InputError`, or an unexpected exception, whose type is then named.

    Returns:
        A record with the message under `error`.
    """
    if isinstance(error, InputError):
        return {"error": str(error)}
    message = get_first_line(error)[:200]
    return {"error": f"failed unexpectedly ({type(error).__name__}: {message})"}
