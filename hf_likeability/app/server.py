"""Starting the app's web server."""

import time

import gradio as gr

from hf_likeability.app.page import Page, read_asset
from hf_likeability.app.routes import create_router
from hf_likeability.app.session import SessionStore

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
_EXPIRY_INTERVAL_SECONDS = 60


def serve_app(store: SessionStore, *, host: str, port: int | None) -> None:
    """Serve the app until `KeyboardInterrupt`.

    Args:
        store: The sessions and the model.
        host: The address to listen on.
        port: The port, or `None` for the first free one from 7860.
    """
    # System fonts, so that the page fetches none.
    theme = gr.themes.Base(font=["system-ui", "sans-serif"], font_mono=["system-ui", "sans-serif"])
    _, url, _ = Page(store, is_local=host in _LOOPBACK_HOSTS).blocks.launch(
        server_name=host,
        server_port=port,
        share=False,
        prevent_thread_lock=True,
        quiet=True,
        footer_links=[],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        mcp_server=False,
        max_file_size=1,  # Gradio's own upload endpoint writes to disk, and the page never uses it
        theme=theme.set(body_text_color_subdued="*neutral_500"),
        css=read_asset("style.css"),
        app_kwargs={"routes": create_router(store).routes},
    )
    print(f"Open {url} in your browser. Press Ctrl-C to stop.", flush=True)
    try:
        while True:
            time.sleep(_EXPIRY_INTERVAL_SECONDS)
            store.remove_expired_sessions()
    finally:
        store.close()
