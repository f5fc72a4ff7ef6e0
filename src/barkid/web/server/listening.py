"""Listening on a port, and answering there until interrupted."""

import socket
from contextlib import suppress

import uvicorn
from starlette.types import ASGIApp

from barkid.errors import BarkidError


def listen(host: str, port: int, options: str) -> socket.socket:
    """Port 0 takes any that is free. `options` are those with which a user can choose another."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise BarkidError(
            f"Could not listen on {host}, port {port} ({error}): choose another {options}."
        ) from error
    # asyncio sets this only on sockets that it made; without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def answer_until_interrupted(app: ASGIApp, listener: socket.socket) -> None:
    config = uvicorn.Config(app, log_level="error", access_log=False, ws="none")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
