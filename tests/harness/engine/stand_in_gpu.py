"""An nvidia-smi and a torch that answer as a machine with GPUs would. Neither computes anything."""

import os
from importlib import metadata

_RELEASE = metadata.version("torch").partition("+")[0]
_TORCH = """
import sys
from types import SimpleNamespace
from unittest.mock import Mock
NAMES, FAILURE, BROKEN = {names!r}, {failure!r}, {broken!r}

def init():
    with open({log!r}, "a") as log:
        log.write("x")
    if FAILURE:
        raise RuntimeError(FAILURE)

class ones:
    def __init__(self, size, device):
        if device == BROKEN:
            raise RuntimeError("CUDA error: no kernel image is available\\nMore lines")
    def __add__(self, other):
        return SimpleNamespace(item=lambda: 2)

# An actor on a GPU chooses its kernels.
Tensor, backends, use_deterministic_algorithms = object, Mock(), Mock()
are_deterministic_algorithms_enabled = is_deterministic_algorithms_warn_only_enabled = bool
sys.modules["torch.nn.functional"] = Mock()

cuda = SimpleNamespace(
    init=init,
    is_available=lambda: not FAILURE,
    device_count=lambda: len(NAMES),
    get_device_name=lambda index=0: NAMES[index],
    get_device_capability=lambda index: (7, 5) if "T4" in NAMES[index] else (8, 6),
)
"""


def install(folder, names=("NVIDIA A10G",), version=_RELEASE, failure="", broken="", seen_at=None):
    """Returns the variables that put both first. `seen_at` is the folder's path for their user."""
    seen_at = seen_at or folder
    (info := folder / f"torch-{version}.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: torch\nVersion: {version}\n")
    (folder / "torch.py").write_text(
        _TORCH.format(names=names, failure=failure, broken=broken, log=f"{seen_at}/trials")
    )
    listing = "".join(f"echo '{name}, 535.1, GPU-{index}'\n" for index, name in enumerate(names))
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\n{listing}")
    (folder / "nvidia-smi").chmod(0o755)
    return {"PATH": f"{seen_at}:{os.environ['PATH']}", "PYTHONPATH": str(seen_at)}
