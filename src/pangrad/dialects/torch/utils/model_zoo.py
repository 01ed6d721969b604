"""torch.utils.model_zoo: checkpoints by address, kept in PyTorch's own cache folder."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from pangrad.dialects import torch
from pangrad.vision.downloads import download

__all__ = ["load_url"]


def load_url(
    url: str,
    model_dir: str | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    """With `check_hash`, the digits in a name such as `net-f37072fd.pth` must start the file's SHA-256."""
    home = os.environ.get("TORCH_HOME") or Path(os.environ.get("XDG_CACHE_HOME", "~/.cache"), "torch")
    name = file_name or os.path.basename(urlparse(url).path)
    digits = re.search(r"-([0-9a-f]+)\.", name) if check_hash else None
    path = Path(model_dir or Path(home, "hub", "checkpoints"), name)
    path = download(url, path, digits[1] if digits else None, algorithm="sha256", progress=progress)
    # A download is never trusted to run code, whatever `weights_only` says.
    return torch.load(path, map_location=map_location, weights_only=weights_only or None)
