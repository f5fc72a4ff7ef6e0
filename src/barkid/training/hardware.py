"""Which device trains, and in which precision."""

from dataclasses import dataclass

import torch

from barkid.errors import DataError

CUDA_GRAPHS = "cuda-graphs"


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: torch.dtype
    replays: bool = False
    """Whether the network runs as a CUDA graph."""

    def autocast(self) -> torch.autocast:
        mixed = self.precision != torch.float32
        # A CUDA graph can't use the cache, and each weight is used once a step anyway.
        return torch.autocast(
            self.device.type, self.precision if mixed else None, mixed, cache_enabled=False
        )

    def __str__(self) -> str:
        return f"{self.device.type}, {str(self.precision).removeprefix('torch.')}"


def choose_hardware(device: str = "auto") -> Hardware:
    present = {
        "cuda": torch.cuda.is_available(),
        CUDA_GRAPHS: torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    available = [name for name, is_present in present.items() if is_present]
    kind = available[0] if device == "auto" else device
    if kind not in available:
        raise DataError(f"No device {device} here: choose auto, {' or '.join(available)}.")
    kind = "cuda" if kind == CUDA_GRAPHS else kind
    return Hardware(torch.device(kind), _native_precision(kind), replays=device == CUDA_GRAPHS)


def _native_precision(kind: str) -> torch.dtype:
    """Emulated bf16, as on a T4 or an older CPU, is slower than what it replaces."""
    if kind == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    if kind == "mps":
        return torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
