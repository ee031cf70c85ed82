"""The HTTP endpoints beside Gradio's: session polling, in-memory uploads and reports."""

from html import escape
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from hf_likeability.app.session import Row, Session, SessionStore
from hf_likeability.inference.scorer import to_error_record
from hf_likeability.reading import read_manuscript_bytes
from hf_likeability.reading.discovery import has_book_suffix, is_ignored_name
from hf_likeability.reading.files import check_file
from hf_likeability.report.drafts import compare_drafts
from hf_likeability.report.page import render_report
from hf_likeability.report.rendering import render_comparison

# Reports quote manuscripts, so the browser must not cache them on disk.
_REPORT_HEADERS = {"Cache-Control": "no-store", "Content-Security-Policy": "sandbox"}


def get_cookie_name(request: Request) -> str:
    """Name the session cookie.

    Args:
        request: Any request to the server.

    Returns:
        A name that contains the port, since one host's ports share cookies.
    """
    return f"likeability-{request.url.port or 0}"


def get_report_id(rows: list[Row]) -> str:
    """Identify a report or comparison.

    Args:
        rows: The one or two rows that it covers.

    Returns:
        An id that changes only if the report would.
    """
    return "-".join(row.id for row in rows)


def create_router(store: SessionStore) -> APIRouter:
    """Create the endpoints that `client.js` and the report's frame call.

    Args:
        store: The sessions.

    Returns:
        The router, whose paths start with /likeability.
    """
    router = APIRouter(prefix="/likeability")

    def require_session(request: Request) -> Session:
        session = store.get_session(request.cookies.get(get_cookie_name(request)))
        if session is None:
            raise HTTPException(401, "the session has expired; reload the page")
        return session

    @router.post("/session")
    async def poll_session(request: Request, response: Response) -> dict[str, int]:
        if session := store.get_session(request.cookies.get(get_cookie_name(request))):
            return {"version": session.version}
        # A Space is served over HTTPS, in a frame on another site.
        is_https = request.headers.get("x-forwarded-proto") == "https"
        scope = "SameSite=None; Secure; Partitioned" if is_https else "SameSite=Strict"
        cookie = f"{get_cookie_name(request)}={store.create_session()}; Path=/; HttpOnly; {scope}"
        response.headers["Set-Cookie"] = cookie
        return {"version": 0}

    @router.put("/manuscripts")
    async def upload_manuscript(
        request: Request,
        session: Annotated[Session, Depends(require_session)],
        name: str,
        size: int,
    ) -> None:
        path = Path(name)
        is_in_directory = len(path.parts) > 1
        if any(map(is_ignored_name, path.parts)) or (is_in_directory and not has_book_suffix(path)):
            return
        try:
            check_file(name, size)
        except ValueError as error:
            session.add_failure(name, to_error_record(error))
            return
        data = bytearray()
        async for chunk in request.stream():
            data += chunk
            if len(data) > size:
                raise HTTPException(413, f"the body is longer than size={size}")
        await run_in_threadpool(_add_file, session, name, bytes(data))

    @router.get("/reports/{report_id}")
    def get_report(
        session: Annotated[Session, Depends(require_session)], report_id: str
    ) -> Response:
        with store.model_lock:
            rows = session.get_open_rows()
            # After a later click, this report is no longer worth rendering.
            page = _render_page(store, rows) if report_id == get_report_id(rows) else ""
        return HTMLResponse(page, headers=_REPORT_HEADERS)

    return router


def _add_file(session: Session, name: str, data: bytes) -> None:
    try:
        session.add_manuscript(name, read_manuscript_bytes(name, data))
    except Exception as error:
        session.add_failure(name, to_error_record(error))


def _render_page(store: SessionStore, rows: list[Row]) -> str:
    manuscripts = [row.manuscript for row in rows if row.manuscript]
    options = rows[-1].options._asdict()
    try:
        if len(rows) == 1:
            return render_report(store.model, rows[0].name, manuscript=manuscripts[0], **options)
        names = [row.name for row in rows]
        before, after = manuscripts
        return render_comparison(compare_drafts(store.model, before, after, names=names, **options))
    except Exception as error:
        return f"<body style='background: white'><p>{escape(to_error_record(error)['error'])}</p>"
