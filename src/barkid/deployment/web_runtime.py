"""Fetching the pinned onnxruntime-web, which runs the model in a browser."""

import base64
import hashlib
import os
import re
import tarfile
from pathlib import Path

import httpx

from barkid.errors import BarkidError
from barkid.files import cache_folder, write_bytes
from barkid.progress import Progress

NAME, VERSION = "onnxruntime-web", "1.31.1"
PACKAGE = f"{NAME}@{VERSION}"
PACKAGE_INTEGRITY = (
    "sha512-5GeH+bWQ+HxM10z7erGlsWqryrwMbSvm/1tkIsKTT48g0fI19VXVVC435t4t7V"
    "sPdSQeS7NmuZPXrQ73k82URw=="
)
# The plain build, run on one thread. Some hosts serve .mjs with a type that browsers refuse.
RUNTIME_FILES = {"ort.js": "ort.wasm.bundle.min.mjs", "ort.wasm": "ort-wasm-simd-threaded.wasm"}
DEFAULT_REGISTRY = "https://registry.npmjs.org/"
MAX_PACKAGE_BYTES = 200_000_000
PATIENCE_SECONDS = 60
_SETTING = re.compile(r"""^[ \t]*([^#;\s=]+)[ \t]*=[ \t]*["']?([^\s"']*)""", re.M)
_VARIABLE = re.compile(r"\$\{(\w+)(\?)?\}")


def fetch_runtime(progress: Progress) -> dict[str, bytes]:
    """The runtime's files, by their names in a site. The package is downloaded once."""
    package = cache_folder() / f"{PACKAGE}.tgz"
    if not package.is_file() or integrity(package.read_bytes()) != PACKAGE_INTEGRITY:
        write_bytes(package, _download(progress))
    with tarfile.open(package) as archive:
        wanted = {f"package/dist/{theirs}": ours for ours, theirs in RUNTIME_FILES.items()}
        return {
            wanted[member.name]: file.read()
            for member in archive
            if member.name in wanted and (file := archive.extractfile(member))
        }


def integrity(content: bytes) -> str:
    """A checksum as npm and browsers write it."""
    return "sha512-" + base64.b64encode(hashlib.sha512(content).digest()).decode()


def _download(progress: Progress) -> bytes:
    registry, headers = _registry()
    # A registry's address may hold a password.
    shown = re.sub(r"//[^/]*@", "//", registry)
    progress.status(f"Fetching {PACKAGE} from {shown}, once.")
    url, content = f"{registry}{NAME}/-/{NAME}-{VERSION}.tgz", bytearray()
    try:
        with httpx.stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=PATIENCE_SECONDS
        ) as response:
            if response.is_error:
                raise BarkidError(
                    f"{shown} answered with HTTP error {response.status_code} for {PACKAGE}, which "
                    "the phone app needs. Try again later, or check your npm registry setting."
                )
            for chunk in response.iter_bytes():
                content += chunk
                if len(content) > MAX_PACKAGE_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise BarkidError(
            f"Could not fetch {PACKAGE}, which the phone app needs once, from {shown} ({error}). "
            "Is this computer online? `barkid serve` and --collect-only work without it."
        ) from error
    if integrity(bytes(content)) != PACKAGE_INTEGRITY:
        raise BarkidError(
            f"The download of {PACKAGE} from {shown} has the wrong checksum, so it was not used."
        )
    return bytes(content)


def _registry() -> tuple[str, dict[str, str]]:
    """The address that npm would use, and the headers that log in to it."""
    environment = {
        name.lower().removeprefix("npm_config_"): value
        for name, value in os.environ.items()
        if name.lower().startswith("npm_config_") and value
    }
    users = _read_npmrc(Path(environment.get("userconfig") or Path.home() / ".npmrc"))
    settings = users | _read_npmrc(Path(".npmrc")) | environment
    registry = (settings.get("registry") or DEFAULT_REGISTRY).rstrip("/") + "/"
    # A login belongs to an address, or to any that is above it.
    place = registry.partition(":")[2]
    while place.count("/") > 2:
        for setting, scheme in (("_authToken", "Bearer"), ("_auth", "Basic")):
            if secret := settings.get(f"{place}:{setting}"):
                return registry, {"Authorization": f"{scheme} {secret}"}
        place = place[: place.rindex("/", 0, -1) + 1]
    return registry, {}


def _read_npmrc(path: Path) -> dict[str, str]:
    try:
        text = path.read_text("utf-8-sig", "replace")
    except OSError:
        return {}
    return dict(_SETTING.findall(_VARIABLE.sub(_value_of_variable, text)))


def _value_of_variable(use: re.Match[str]) -> str:
    """As in npm, an unset `${NAME}` stays as written, so it can't lead to the default registry."""
    name, is_optional = use.groups()
    return os.environ.get(name, "" if is_optional else use[0])
