"""Which licences allow a model to be made of a photo, and then used and shared by anyone."""

import re

# Not NC, since forestry is a trade; and not ND, since a model may count as a derivative.
_ALLOWED = {
    "cc-by": "CC BY",
    "cc-by-sa": "CC BY-SA",
    "cc0": "CC0",
    "cc-0": "CC0",
    "cc-zero": "CC0",
    "cc-mark": "Public domain",
    "public": "Public domain",
    "public-domain": "Public domain",
}
_NAME_AND_TERMS = re.compile(r"(?P<holder>.*)\((?P<terms>[^()]*)\)", re.DOTALL)
_ADDRESS = re.compile(
    r"(?:https?://)?(?:www\.)?creativecommons\.org/(?:licenses|publicdomain)/"
    r"(?P<code>[a-z-]+)(?:/(?P<version>\d\.\d))?(?:/\S*)?"
)
_CODE = re.compile(r"(?P<code>.+?)(?:-(?P<version>\d[.-]\d))?")


def open_licence(text: str) -> str | None:
    """Such as `CC BY-SA 4.0`; None for any licence that is not known to allow the use.

    `text` is a Creative Commons address, a code, or `NAME (code)`.
    """
    named = _NAME_AND_TERMS.fullmatch(text.strip())
    terms = (named["terms"] if named else text).strip().lower()
    if found := _ADDRESS.fullmatch(terms):
        code = f"cc-{found['code']}"
    elif found := _CODE.fullmatch(re.sub(r"[\s_]+", "-", terms)):
        code = found["code"]
    else:
        return None
    if code not in _ALLOWED:
        return None
    version = (found["version"] or "").replace("-", ".")
    return f"{_ALLOWED[code]} {version}".strip()


def holder_of(text: str) -> str:
    """The NAME of `NAME (code)`, or nothing."""
    named = _NAME_AND_TERMS.fullmatch(text.strip())
    return named["holder"].strip() if named else ""
