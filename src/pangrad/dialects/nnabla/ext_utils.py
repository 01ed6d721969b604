"""Choosing a device by the name of NNabla's extension for it."""

from __future__ import annotations

import importlib
from types import ModuleType
from typing import Any

from pangrad.dialects.nnabla.context import Context

__all__ = ["get_extension_context", "import_extension_module", "list_extensions"]


def list_extensions() -> list[str]:
    return ["cpu", "cuda", "cudnn"]


def import_extension_module(ext_name: str) -> ModuleType:
    if ext_name not in list_extensions():
        raise ModuleNotFoundError(f"NNabla has no extension {ext_name!r}. Choose one of {list_extensions()}.")
    return importlib.import_module(f"pangrad.dialects.nnabla_ext.{ext_name}")


def get_extension_context(ext_name: str | None, **kw: Any) -> Context:
    context: Context = import_extension_module(ext_name or "cpu").context(**kw)
    return context
