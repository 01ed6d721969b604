"""Libraries that a plain install leaves out."""

from __future__ import annotations

import importlib
from types import ModuleType

from pangrad.core.errors import PangradError


class MissingExtra(PangradError, ModuleNotFoundError):
    """A feature needs a library that is not installed."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(f"{purpose} needs {error.name}: pip install 'pangrad[{extra}]'") from None
