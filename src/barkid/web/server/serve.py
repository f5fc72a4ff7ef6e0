"""`barkid serve`: the field page and the API, on this computer."""

import ipaddress
import socket
from contextlib import suppress

import uvicorn

from barkid.errors import BarkidError
from barkid.files import PathLike
from barkid.inventory.frames import Table, as_table
from barkid.inventory.readers.species_list import read_species_list
from barkid.model.runtime import Model, as_model
from barkid.progress import QUIET, Progress
from barkid.web.server.api import create_app


def serve(
    model: Model | PathLike | None = None,
    *,
    port: int = 8765,
    host: str = "127.0.0.1",
    species: Table | None = None,
    progress: Progress = QUIET,
) -> None:
    """Until it is interrupted. Port 0 takes any that is free."""
    species = as_table(species)
    app = create_app(as_model(model), read_species_list(species) if species else [], host)
    is_ipv6 = ":" in host
    try:
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise BarkidError(
            f"Could not listen on {host}, port {port} ({error}): choose another --port or --host."
        ) from error
    # asyncio sets this only on sockets that it made; without it each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    address, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(address).is_loopback:
        progress.notice("Anyone who can reach this computer can use the server.")
    url = f"http://{f'[{host}]' if is_ipv6 else host}:{port}/"
    progress.status(f"Open {url} in a browser; the API is at {url}docs. Ctrl+C stops it.")
    config = uvicorn.Config(app, log_level="error", access_log=False, ws="none")
    with listener, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
