"""`barkid serve`: the field page and the API, on this computer."""

import ipaddress

from barkid.files import PathLike
from barkid.inventory.frames import Table, as_table
from barkid.inventory.readers.species_list import read_species_list
from barkid.model.runtime import Model, as_model
from barkid.progress import QUIET, Progress
from barkid.web.server.api import create_app
from barkid.web.server.listening import answer_until_interrupted, listen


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
    listener = listen(host, port, "--port or --host")
    address, port = listener.getsockname()[:2]
    if not ipaddress.ip_address(address).is_loopback:
        progress.notice("Anyone who can reach this computer can use the server.")
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/"
    progress.status(f"Open {url} in a browser; the API is at {url}docs. Ctrl+C stops it.")
    answer_until_interrupted(app, listener)
