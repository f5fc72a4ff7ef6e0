"""What the server refuses before it reads a request, and how much it takes on at once."""

import asyncio
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_BYTES = 100_000_000
MOST_WAITING = 64
UPLOAD_SECONDS = 60


class Guards:
    def __init__(self, app: ASGIApp, host: str, at_once: int) -> None:
        self._app, self._names = app, {"localhost", host.lower()}
        self._turns, self._waiting = asyncio.Semaphore(at_once), 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            await refusal(scope, receive, send)
        elif scope.get("method") != "POST":
            await self._app(scope, receive, send)
        else:  # A waiting upload stays in its sender's hands, so it costs no memory here.
            self._waiting += 1
            try:
                async with self._turns:
                    await self._app(scope, _limited(receive), send)
            finally:
                self._waiting -= 1

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not self._is_ours(host):
            return _refused(400, "Unknown host name: use localhost or this computer's address.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refused(403, "Pages from other origins may not use this server.")
        if int(headers.get("content-length", 0)) > MAX_UPLOAD_BYTES:
            return _refused(413, _too_large())
        if scope["method"] == "POST" and self._waiting >= MOST_WAITING:
            return _refused(503, "Too many uploads are waiting: try again.", {"Retry-After": "1"})
        return None

    def _is_ours(self, host: str) -> bool:
        """A stranger's name can be pointed at this computer; a bare address cannot."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        return False


def _limited(receive: Receive) -> Receive:
    """For an upload that states no length, or never ends."""
    received, deadline = 0, asyncio.get_running_loop().time() + UPLOAD_SECONDS

    async def limited() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError as error:
            raise HTTPException(408, f"The upload took over {UPLOAD_SECONDS} seconds.") from error
        received += len(message.get("body", b""))
        if received > MAX_UPLOAD_BYTES:
            raise HTTPException(413, _too_large())
        return message

    return limited


def _too_large() -> str:
    return f"The upload is over {MAX_UPLOAD_BYTES // 10**6} MB, the limit."


def _refused(status: int, cause: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": cause}, status, headers)
