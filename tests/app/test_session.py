import sys

import pytest

from hf_likeability.app import session as session_module
from hf_likeability.app.session import Options, Session, SessionStore
from hf_likeability.app.views import PENDING_MESSAGE, build_results
from hf_likeability.cli import app
from hf_likeability.models.errors import InputError
from hf_likeability.reading import Manuscript


@pytest.fixture
def session():
    return Session(Options(), lambda session, row: None)


def test_files_with_one_name_are_both_kept_unless_they_are_equal(session):
    session.add_failure("a.txt", {"error": "damaged"})
    for text in ("one", "two", "one", "two", "three"):
        session.add_manuscript("a.txt", Manuscript(text))
    texts = {name: row.manuscript.text for name, row in session.rows.items()}
    assert texts == {"a.txt": "one", "a (2).txt": "two", "a (3).txt": "three"}


def test_a_result_for_earlier_options_is_never_shown(session):
    session.add_manuscript("a.txt", Manuscript("one"))
    stale_row = session.rows["a.txt"]
    session.set_options("a.txt", Options(genre="Poetry"))
    session.set_record(stale_row, {"error": "stale"})
    assert build_results(list(session.rows.values()))[0]["error"] == PENDING_MESSAGE


def test_a_full_session_rejects_only_the_new_file(session, monkeypatch):
    monkeypatch.setattr(session_module, "MAX_SESSION_CHARACTERS", 5)
    for name in ("a.txt", "b.txt"):
        session.add_manuscript(name, Manuscript("one"))
    assert session.rows["a.txt"].manuscript
    assert "remove some rows" in session.rows["b.txt"].record["error"]


def test_only_idle_sessions_expire():
    store = SessionStore(None, Options())
    idle_id, active_id = store.create_session(), store.create_session()
    store.get_session(idle_id).last_access -= 3600 * session_module.SESSION_TIMEOUT_HOURS + 1
    store.remove_expired_sessions()
    assert store.get_session(idle_id) is None
    assert store.get_session(active_id)


def test_without_gradio_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    with pytest.raises(InputError, match=r"\[app\]"):
        app.run([])
