"""Saying what to install for a job that needs more than barkid's own requirements."""

from importlib.util import find_spec

from barkid.errors import BarkidError


def require_pytorch(job: str = "Training") -> None:
    """Refuse `job` unless the `train` extra is installed. It imports none of it."""
    if not all(map(find_spec, ("torch", "timm", "onnxscript", "tomli_w"))):
        raise BarkidError(f'{job} needs PyTorch: in barkid\'s folder, pip install ".[train]"')
