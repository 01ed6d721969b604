"""Choosing a device by the name of NNabla's extension for it."""

from __future__ import annotations

import importlib
from types import ModuleType

from pangrad.dialects.kit import public
from pangrad.dialects.nnabla.context import Context

__all__ = ["extension_context", "get_extension_context", "import_extension_module", "list_extensions"]


@public
def list_extensions() -> list[str]:
    """The names that `get_extension_context` takes."""
    return ["cpu", "cuda", "cudnn"]


@public
def import_extension_module(ext_name: str) -> ModuleType:
    """The module of an extension, such as `nnabla_ext.cuda`."""
    if ext_name not in list_extensions():
        raise ModuleNotFoundError(f"NNabla has no extension {ext_name!r}. Choose one of {list_extensions()}.")
    return importlib.import_module(f"pangrad.dialects.nnabla_ext.{ext_name}")


@public
def get_extension_context(ext_name: str | None, **kw: object) -> Context:
    """The context of "cpu", "cuda" or "cudnn", with options such as `device_id` and `type_config`."""
    context: Context = import_extension_module(ext_name or "cpu").context(**kw)
    return context


@public
def extension_context(extension_name: str = "cpu", **kw: object) -> Context:
    """The older name of `get_extension_context`, which programs import from `nnabla.contrib.context`."""
    return get_extension_context(extension_name, **kw)
