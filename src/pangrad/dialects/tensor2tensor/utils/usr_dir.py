"""A user's own problems, models and hyperparameters."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path

from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.op import public

__all__ = ["import_usr_dir"]


@public
def import_usr_dir(usr_dir: PathLike | None) -> None:
    """Import the package in that folder, and so register what it defines."""
    if usr_dir:
        folder = Path(os.fsdecode(usr_dir)).expanduser().resolve()
        sys.path.insert(0, str(folder.parent))
        try:
            importlib.import_module(folder.name)
        finally:
            sys.path.remove(str(folder.parent))
