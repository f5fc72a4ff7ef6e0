"""The studio can read the user's disk, so it answers only requests that carry its secret."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 20_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, browsers would also give the page's own requests the Origin `null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class StudioGuard:
    """The secret is the first part of every path. A cookie would go to every port of this host."""

    def __init__(self, app: ASGIApp, port: int, secret: str) -> None:
        self._app, self._secret = app, secret
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
        else:
            answer = self._own_answer(scope) or self._app
            await answer({**scope, "root_path": f"/{self._secret}"}, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        given, slash, _ = scope["path"].removeprefix("/").partition("/")
        if host not in self._hosts:
            return _refused(403, "Use the address that barkid studio printed.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refused(403, "Pages from other origins may not use the studio.")
        if not secrets.compare_digest(given.encode(errors="replace"), self._secret.encode()):
            return _refused(403, "Use the whole address that barkid studio printed this time.")
        length = int(headers.get("content-length", 0))
        if length > MAX_REQUEST_BYTES or "transfer-encoding" in headers:
            return _refused(413, f"A request must state a length of at most {MAX_REQUEST_BYTES:,}.")
        return None if slash else RedirectResponse(f"/{self._secret}/")


def _refused(status: int, cause: str) -> JSONResponse:
    return JSONResponse({"detail": cause}, status)
