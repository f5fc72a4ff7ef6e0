"""Templates: pages that work offline from one file, and the XML of a Darwin Core Archive."""

from pathlib import Path
from typing import Any

WEB = Path(__file__).parents[1] / "web"


def render(template: str, **values: Any) -> bytes:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).parent, WEB / "review"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template(template).render(values).encode(errors="backslashreplace")
