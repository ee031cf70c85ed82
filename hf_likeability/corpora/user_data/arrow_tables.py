"""Reading Parquet files and Arrow batches."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from datasets import ClassLabel, Features

from hf_likeability.corpora.storage import BATCH_ROWS
from hf_likeability.corpora.user_data.columns import Columns
from hf_likeability.corpora.user_data.records import Location, Record
from hf_likeability.models.errors import InputError


def read_parquet(path: Path, columns: Columns) -> Iterator[Record]:
    """Read a Parquet file, in bounded memory and without a copy in any cache.

    Args:
        path: The file.
        columns: The columns to read.

    Yields:
        One record per row.

    Raises:
        InputError: If the file is corrupt, or lacks a required column.
    """
    try:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            features = Features.from_arrow_schema(file.schema_arrow)
            yield from read_arrow_batches(file.iter_batches(BATCH_ROWS), features, columns)
    except pa.ArrowException as error:
        raise InputError(f"corrupt, or not a {path.suffix} file") from error


def read_arrow_batches(
    batches: Iterable[pa.Table], features: Features, columns: Columns, location_name: str = "row"
) -> Iterator[Record]:
    """Read Arrow rows, with the ids of a `ClassLabel` replaced by their names.

    Args:
        batches: The rows.
        features: Their schema.
        columns: The expected columns.
        location_name: The word before a row's number in error messages.

    Yields:
        One record per row.
    """
    matches = zip(features, columns.match_header(list(features)), strict=True)
    names = {heading: name for heading, name in matches if name or columns.keep_other_columns}
    headings = list(names)
    rows = (row for batch in batches for row in batch.select(headings).to_pylist())
    for number, row in enumerate(rows, 1):
        values = [_decode_class(row[heading], features[heading]) for heading in headings]
        location = Location(location_name, number)
        yield columns.create_record(location, headings, list(names.values()), values)


def _decode_class(value: Any, feature: Any) -> Any:
    if isinstance(feature, ClassLabel) and value is not None:
        return feature.int2str(value) if value >= 0 else None
    return value
