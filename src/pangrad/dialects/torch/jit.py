"""TorchScript's entry points. They return the function or module as it is, which computes the same in Python."""

from __future__ import annotations

from typing import Any, Final

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.torch.nn import Module as ScriptModule

__all__ = [
    "Final", "ScriptModule", "annotate", "export", "freeze", "ignore", "is_scripting", "is_tracing", "load", "save",
    "script", "script_method", "trace", "unused",
]  # fmt: skip


def script(obj: Any, *args: Any, **kwargs: Any) -> Any:
    return obj


def trace(func: Any, example_inputs: Any = None, *args: Any, **kwargs: Any) -> Any:
    """Unlike the original's trace, the result still follows branches on values."""
    return func


script_method = export = unused = freeze = script


def ignore(drop: Any = False) -> Any:
    return drop if callable(drop) else script


def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


def is_scripting() -> bool:
    return False


is_tracing = is_scripting


def save(m: Any, f: Any) -> None:
    raise UnsupportedError("pangrad can't write TorchScript files; use torch.save on the model or its state_dict.")


def load(f: Any, map_location: Any = None) -> Any:
    raise UnsupportedError("pangrad can't run TorchScript files; build the model and load its state_dict.")
