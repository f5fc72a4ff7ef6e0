"""`barkid studio`: the whole job in a page on this computer."""

import secrets
import threading
import webbrowser
from contextlib import closing

from barkid.files import PathLike
from barkid.progress import QUIET, Progress
from barkid.studio.session import Session
from barkid.web.server.listening import answer_until_interrupted, listen
from barkid.web.server.studio_guard import StudioGuard
from barkid.web.server.studio_routes import create_app

LOOPBACK = "127.0.0.1"


def open_studio(
    folder: PathLike | None = None,
    *,
    model: PathLike | None = None,
    port: int = 0,
    browser: bool = True,
    progress: Progress = QUIET,
) -> None:
    """Run the studio until it is interrupted. Port 0 takes any that is free.

    `folder` holds the project, which is made if there is none. Without it, the page asks.
    """
    with listen(LOOPBACK, port, "--port") as listener, closing(Session(model)) as session:
        if folder:
            session.open(folder, may_create=True)
        port, secret = listener.getsockname()[1], secrets.token_urlsafe(24)
        address = f"http://{LOOPBACK}:{port}/{secret}/"
        progress.status(f"The studio is at {address}")
        progress.status("Keep this window open while you work. Ctrl+C stops the studio.")
        if browser:  # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        answer_until_interrupted(StudioGuard(create_app(session), port, secret), listener)
