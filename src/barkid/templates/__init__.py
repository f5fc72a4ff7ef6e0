"""Templates: pages that work offline from one file, KML, and a Darwin Core Archive's XML."""

import base64
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

WEB = Path(__file__).parents[1] / "web"
_PIECES_IN_A_PART = 1000
_IMPORT = re.compile(r'^(import [^;"]*)"(\.[^"]+)"', re.MULTILINE)


def render(template: str, **values: Any) -> bytes:
    """The whole of a template, filled in."""
    return "".join(render_in_parts(template, **values)).encode(errors="backslashreplace")


def render_in_parts(template: str, **values: Any) -> Iterator[str]:
    """As `render`, for a document too large to hold in memory."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).parent, WEB / "review", WEB / "shared"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals["import_map"] = import_map
    parts = environment.get_template(template).stream(values)
    parts.enable_buffering(_PIECES_IN_A_PART)
    return parts


def import_map(entry: str) -> dict[str, dict[str, str]]:
    """The module `entry` of web/, and all that it imports, as data: URLs named by their paths."""
    urls: dict[str, str] = {}

    def embed(module: str) -> None:
        # Nothing is relative to a data: URL, so each import must name its module in full.
        def in_full(statement: re.Match[str]) -> str:
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(module), statement[2]))
            if imported not in urls:
                embed(imported)
            return f'{statement[1]}"{imported}"'

        urls[module] = ""  # Taken, in case one of its imports leads back to it.
        source = _IMPORT.sub(in_full, (WEB / module).read_text(encoding="utf-8"))
        encoded = base64.b64encode(f"{source}//# sourceURL={module}".encode()).decode()
        urls[module] = f"data:text/javascript;charset=utf-8;base64,{encoded}"

    embed(entry)
    return {"imports": urls}
