"""Name trees from photos of their bark. See docs/python.md."""

import os

import lazy_loader

# Both libraries read these once, when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Each name in __init__.pyi is loaded on first use, since start-up is most of one photo's time.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
