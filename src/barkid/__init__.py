"""Name trees from photos of their bark. See docs/python.md."""

import os

import lazy_loader

# Both libraries read these once, when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
# The hub's client fails on a timeout of over 24 days, which people set to mean "never".
for _name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
    if (_seconds := os.environ.get(_name, "")).isdecimal():
        os.environ[_name] = str(min(int(_seconds), 24 * 3600))

# Each name in __init__.pyi is loaded on first use, since start-up is most of one photo's time.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
