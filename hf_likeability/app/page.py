"""The Gradio page. Its handlers change the session, and then render all of it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from typing import Any

import gradio as gr

from hf_likeability.app import views
from hf_likeability.app.routes import get_cookie_name
from hf_likeability.app.session import SESSION_TIMEOUT_HOURS, Options, Session, SessionStore
from hf_likeability.inference.options import parse_word_count
from hf_likeability.models.errors import InputError
from hf_likeability.reading.limits import MAX_FILE_BYTES
from hf_likeability.report.estimate import is_trained_on_goodreads

_INTRODUCTION = """# Will readers like it?
Add manuscripts to rank them: Word, EPUB, PDF, ODT, RTF, HTML, Markdown or plain text. {privacy}"""
_LOCAL_PRIVACY = "They never leave this computer, and are not written to disk."
_REMOTE_PRIVACY = (
    "They are sent to the server that runs this page, which holds them in memory until you remove "
    f"them, or for {SESSION_TIMEOUT_HOURS} hours after you leave."
)
_DROP_AREA = f"""<div class="drop-area" data-max-bytes="{MAX_FILE_BYTES}">
<p>Drop files or directories here</p>
<label>Choose files<input type="file" multiple></label>
<label>Choose a directory<input type="file" webkitdirectory></label>
</div><p role="status"></p>"""
_SCROLL_SCRIPT = "() => document.getElementById('selection').scrollIntoView({block: 'nearest'})"
# Plain requests, unlike Gradio's queue, need no stream that a lost connection would break.
_EVENT_OPTIONS: dict[str, Any] = {
    "queue": False,
    "trigger_mode": "always_last",
    "show_progress": "hidden",
    "api_visibility": "private",
}

type _Updates = dict[Any, Any]


def read_asset(name: str) -> str:
    """Read a static file of this package.

    Args:
        name: A file name, such as "style.css".

    Returns:
        Its contents.
    """
    return (files("hf_likeability.app") / name).read_text("utf-8")


class Page:
    """The components and their event handlers.

    Args:
        store: The sessions and the model.
        is_local: Whether the server runs on the user's own computer.

    Attributes:
        blocks: The Gradio app.
    """

    def __init__(self, store: SessionStore, *, is_local: bool) -> None:
        self._store = store
        is_goodreads = is_trained_on_goodreads(store.model)
        self._rating_scale = "from 1 to 5 stars" if is_goodreads else "on the training books’ scale"
        with gr.Blocks(title="Likeability", analytics_enabled=False) as self.blocks:
            gr.Markdown(
                _INTRODUCTION.format(privacy=_LOCAL_PRIVACY if is_local else _REMOTE_PRIVACY)
            )
            self._build_components()

    def _build_components(self) -> None:
        model = self._store.model
        drop_area = gr.HTML(_DROP_AREA, elem_id="upload", js_on_load=read_asset("client.js"))
        self._summary = gr.HTML(elem_id="summary", js_on_load=None)
        column_types: list[Any] = list(views.COLUMN_TYPES.values())
        self._table = gr.Dataframe(
            headers=list(views.COLUMN_TYPES),
            datatype=column_types,
            type="array",
            latex_delimiters=[],
            interactive=False,
            wrap=True,
            show_search="search",
            buttons=[],
            column_widths=["190px", "100px", "80px", "90px", "95px", "160px", "240px"],
            max_height=440,
            elem_id="ranking",
        )
        clear_button = gr.Button("Remove all manuscripts", size="md", elem_id="clear")
        with gr.Column(elem_id="details"):
            self._heading = gr.HTML(elem_id="selection", js_on_load=None)
            with gr.Row():
                self._genre = gr.Dropdown(
                    [("Guess from the text", ""), *model.config.genres],
                    value="",
                    label="Genre",
                    filterable=False,
                    visible=model.uses_genre and bool(model.config.genres),
                )
                self._full_words = gr.Textbox(
                    label="Full length in words",
                    placeholder="Only for an excerpt",
                    max_lines=1,
                    visible=model.uses_length,
                )
                self._draft = gr.Dropdown(
                    label="Compare with an earlier draft", allow_custom_value=True
                )
            self._message = gr.HTML(elem_id="message", js_on_load=None)
            with gr.Row():
                all_rows_button = gr.Button("Use this genre for all rows", size="md")
                remove_button = gr.Button("Remove this manuscript", size="md")
            self._report = gr.HTML(elem_id="report", js_on_load=None)

        self._add_handler([drop_area.change], self._refresh, [self._heading])
        self._add_handler([self._table.select], self._select_row, []).then(None, js=_SCROLL_SCRIPT)
        self._add_handler([self._genre.input], self._set_genre, [self._genre])
        length_events = [self._full_words.submit, self._full_words.blur]
        self._add_handler(length_events, self._set_length, [self._full_words])
        self._add_handler([self._draft.input], self._compare_drafts, [self._draft])
        self._add_handler([all_rows_button.click], self._set_all_genres, [self._genre])
        self._add_handler([remove_button.click], self._remove_row, [])
        self._add_handler([clear_button.click], self._remove_all_rows, [])

    def _add_handler(
        self, triggers: list[Any], handler: Callable[..., _Updates], inputs: list[Any]
    ) -> Any:
        outputs = [self._summary, self._table, self._heading, self._report, self._message]
        outputs += [self._genre, self._full_words, self._draft]
        return gr.on(triggers, handler, inputs, outputs, **_EVENT_OPTIONS)

    @contextmanager
    def _lock_session(self, request: gr.Request) -> Iterator[Session]:
        assert request.request
        session = self._store.get_session(request.cookies.get(get_cookie_name(request.request)))
        if session is None:
            raise gr.Error("the session has expired", print_exception=False)
        with session.lock:
            yield session

    def _refresh(self, heading: str, request: gr.Request) -> _Updates:
        with self._lock_session(request) as session:
            updates = self._render(session)
            # The fields are left alone while the user may be typing in them.
            is_same_row = (heading or "") == updates[self._heading]
            return updates if is_same_row else updates | self._render_fields(session)

    def _select_row(self, event: gr.SelectData, request: gr.Request) -> _Updates:
        with self._lock_session(request) as session:
            if event.row_value and event.row_value[0] != session.selected_name:
                session.select_rows(event.row_value[0])
            return self._render(session) | self._render_fields(session)

    def _set_genre(self, genre: str, request: gr.Request) -> _Updates:
        with self._lock_session(request) as session:
            for row in session.get_open_rows()[-1:]:
                session.set_options(row.name, row.options._replace(genre=genre or None))
            return self._render(session)

    def _set_all_genres(self, genre: str, request: gr.Request) -> _Updates:
        with self._lock_session(request) as session:
            for row in list(session.rows.values()):
                session.set_options(row.name, row.options._replace(genre=genre or None))
            return self._render(session)

    def _set_length(self, text: str, request: gr.Request) -> _Updates:
        try:
            full_words = parse_word_count(text) if text.strip() else None
        except InputError as error:
            return {self._message: f'<p role="alert">Not applied: {escape(str(error))}</p>'}
        with self._lock_session(request) as session:
            for row in session.get_open_rows()[-1:]:
                session.set_options(row.name, row.options._replace(full_words=full_words))
            return self._render(session) | {self._message: ""}

    def _compare_drafts(self, name: str, request: gr.Request) -> _Updates:
        with self._lock_session(request) as session:
            session.select_rows(session.selected_name, name if name in session.rows else None)
            return self._render(session)

    def _remove_row(self, request: gr.Request) -> _Updates:
        with self._lock_session(request) as session:
            session.remove_rows(*(row.name for row in session.get_open_rows()[-1:]))
            return self._render(session)

    def _remove_all_rows(self, request: gr.Request) -> _Updates:
        with self._lock_session(request) as session:
            session.remove_rows(*session.rows)
            return self._render(session)

    def _render(self, session: Session) -> _Updates:
        results = views.build_results(list(session.rows.values()))
        open_rows = session.get_open_rows()
        drafts = [
            name
            for name, row in sorted(session.rows.items())
            if row.manuscript and name != session.selected_name
        ]
        return {
            self._summary: views.render_summary(results, session.version, self._rating_scale),
            self._table: views.render_table(session.rows, results),
            self._heading: f"<h2>{escape(open_rows[-1].name)}</h2>" if open_rows else "",
            self._report: views.render_report_panel(open_rows),
            self._draft: gr.update(
                choices=[("None", ""), *drafts], value=session.earlier_draft_name or ""
            ),
        }

    def _render_fields(self, session: Session) -> _Updates:
        rows = session.get_open_rows()
        genre, full_words = rows[-1].options if rows else Options()
        return {
            self._genre: genre or "",
            self._full_words: str(full_words or ""),
            self._message: "",
        }
