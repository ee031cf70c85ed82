"""One browser's manuscripts, results and selection, held in the server's memory."""

import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath
from threading import Lock, RLock
from typing import TYPE_CHECKING, NamedTuple

from hf_likeability.inference.display import sanitize_text
from hf_likeability.inference.scorer import Record, score_manuscript, to_error_record
from hf_likeability.reading import Manuscript
from hf_likeability.reading.limits import MB

if TYPE_CHECKING:
    from hf_likeability.inference.scorer import Model

SESSION_TIMEOUT_HOURS = 12
MAX_SESSION_CHARACTERS = 1000 * MB


class Options(NamedTuple):
    """What the user states about a manuscript. `None` leaves it to the model."""

    genre: str | None = None
    full_words: int | None = None


@dataclass
class Row:
    """One file with its options. Changing the options replaces the row, and so its `id`."""

    name: str
    manuscript: Manuscript | None  # None if the file could not be read
    options: Options
    record: Record | None = None  # None until scored
    id: str = field(default_factory=secrets.token_hex)


class Session:
    """The state that the page shows. Every change increments `version`.

    Args:
        defaults: The options of newly added files.
        submit: Schedules the scoring of a row.
    """

    def __init__(self, defaults: Options, submit: Callable[["Session", Row], object]) -> None:
        self.rows: dict[str, Row] = {}
        self.selected_name: str | None = None
        self.earlier_draft_name: str | None = None
        self.version = 0
        self.last_access = time.monotonic()
        self.lock = RLock()
        self._defaults = defaults
        self._submit = submit

    def add_manuscript(self, name: str, manuscript: Manuscript) -> None:
        """Add a row and schedule its scoring. An identical file is not added again.

        Args:
            name: The uploaded file's name; made unique if it is in use.
            manuscript: The file's parsed contents.
        """
        with self.lock:
            size = sum(len(row.manuscript.text) for row in self.rows.values() if row.manuscript)
            if size + len(manuscript.text) > MAX_SESSION_CHARACTERS:
                limit = MAX_SESSION_CHARACTERS // MB
                self.add_failure(name, {"error": f"this page holds {limit} MB; remove some rows"})
            elif unique_name := self._find_unused_name(name, manuscript):
                self._put_row(Row(unique_name, manuscript, self._defaults))

    def add_failure(self, name: str, record: Record) -> None:
        """Add a row for a file that could not be read.

        Args:
            name: The uploaded file's name; made unique if it is in use.
            record: Holds the message under `error`.
        """
        with self.lock:
            self._put_row(Row(self._find_unused_name(name, None), None, self._defaults, record))

    def set_options(self, name: str, options: Options) -> None:
        """Change a row's options, and schedule its scoring if they differ.

        Args:
            name: The row's key. An unknown or unreadable row is ignored.
            options: The new scoring options.
        """
        with self.lock:
            row = self.rows.get(name)
            if row and row.manuscript and row.options != options:
                self._put_row(Row(name, row.manuscript, options))

    def set_record(self, row: Row, record: Record) -> None:
        """Store a row's result.

        Args:
            row: The row that was scored.
            record: Its scores, or its `error`.
        """
        with self.lock:
            row.record = record
            self.version += 1

    def select_rows(self, name: str | None, earlier_draft_name: str | None = None) -> None:
        """Open a report or a comparison.

        Args:
            name: The key of the row to report on; None closes the panel.
            earlier_draft_name: The key of the row to compare it with, if any.
        """
        with self.lock:
            self.selected_name, self.earlier_draft_name = name, earlier_draft_name
            self.version += 1

    def remove_rows(self, *names: str) -> None:
        """Remove rows, and close any report that uses them.

        Args:
            *names: The rows' keys. Unknown ones are ignored.
        """
        with self.lock:
            self.rows = {name: row for name, row in self.rows.items() if name not in names}
            if self.selected_name in names:
                self.selected_name = self.earlier_draft_name = None
            elif self.earlier_draft_name in names:
                self.earlier_draft_name = None
            self.version += 1

    def get_open_rows(self) -> list[Row]:
        """Return no row, the selected row, or an earlier draft and the selected row."""
        with self.lock:
            names = (self.earlier_draft_name, self.selected_name)
            return [self.rows[name] for name in names if name is not None and name in self.rows]

    def _put_row(self, row: Row) -> None:
        self.rows[row.name] = row
        self.version += 1
        if row.record is None:
            self._submit(self, row)

    def _find_unused_name(self, name: str, manuscript: Manuscript | None) -> str:
        """Number a name that another text has. Return "" if `manuscript` is already present."""
        name = " ".join(sanitize_text(name).split())
        suffix = PurePosixPath(name).suffix
        stem, numbers = name.removesuffix(suffix), count(2)
        while (row := self.rows.get(name)) and row.manuscript:
            if row.manuscript == manuscript:
                return ""
            name = f"{stem} ({next(numbers)}){suffix}"
        return name


class SessionStore:
    """The sessions by id, and the background thread that scores their rows.

    Args:
        model: A loaded likeability model.
        defaults: The options of newly added files.
    """

    def __init__(self, model: "Model", defaults: Options) -> None:
        self.model = model
        self.model_lock = Lock()  # tokenizers are not thread-safe
        self._defaults = defaults
        self._sessions: dict[str, Session] = {}
        self._executor = ThreadPoolExecutor(max_workers=1)

    def create_session(self) -> str:
        """Create a session and return its unguessable id."""
        session_id = secrets.token_urlsafe()
        self._sessions[session_id] = Session(
            self._defaults, lambda session, row: self._executor.submit(self._score, session, row)
        )
        return session_id

    def get_session(self, session_id: str | None) -> Session | None:
        """Look up a session, and restart its timeout.

        Args:
            session_id: The cookie's value, if there is one.

        Returns:
            The session, or None if it does not exist.
        """
        if session := self._sessions.get(session_id or ""):
            session.last_access = time.monotonic()
        return session

    def remove_expired_sessions(self) -> None:
        """Remove the sessions that no page has accessed for `SESSION_TIMEOUT_HOURS`."""
        for session_id, session in list(self._sessions.items()):
            if time.monotonic() - session.last_access > 3600 * SESSION_TIMEOUT_HOURS:
                del self._sessions[session_id]

    def close(self) -> None:
        """Cancel pending scoring."""
        self._executor.shutdown(wait=False, cancel_futures=True)

    def _score(self, session: Session, row: Row) -> None:
        if session.rows.get(row.name) is not row or row.manuscript is None:
            return  # removed or replaced while it waited
        try:
            with self.model_lock:
                record = score_manuscript(self.model, row.manuscript, **row.options._asdict())
        except Exception as error:
            record = to_error_record(error)
        session.set_record(row, record)
