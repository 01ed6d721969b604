"""Where in the user's program the engine is at work, read from the stack when a message needs it."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Protocol, cast

_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"


class Place(NamedTuple):
    line: str = ""  # as FILE:NUMBER
    layer: str = ""

    def __str__(self) -> str:
        return " in the layer ".join(filter(None, self)) if self.line else self.layer


class _Layer(Protocol):
    def _label_within(self, outermost: object) -> str: ...


def here() -> Place:
    """The innermost line that isn't ours, and the innermost layer that is being called.

    A layer is the `self` of a `__call__`, and a `_Layer`. Work that was put off until now
    is the `self` or `node` of a frame, and has the `made_at` that it noted.
    """
    line = ""
    layers: list[_Layer] = []
    for frame, number in traceback.walk_stack(sys._getframe(1)):
        code = frame.f_code
        if not code.co_filename.startswith(_PACKAGE):
            line = line or f"{code.co_filename}:{number}"
        elif "self" in code.co_varnames or "node" in code.co_varnames:
            owner, node = frame.f_locals.get("self"), frame.f_locals.get("node")
            if code.co_name == "__call__" and hasattr(type(owner), "_label_within"):
                layers.append(cast(_Layer, owner))
            elif not line and (noted := _noted(node) or _noted(owner)):
                return noted
    return Place(line, layers[0]._label_within(layers[-1]) if layers else "")


def _noted(work: object) -> Place | None:
    return work.made_at if hasattr(type(work), "made_at") else None  # type: ignore[attr-defined]


def is_interrupting(function: Callable[..., object]) -> bool:
    """Whether a signal's handler or a finalizer has struck in the midst of `function`, which calls only our code."""
    for frame, _ in traceback.walk_stack(sys._getframe(1)):
        if frame.f_code is function.__code__:
            break
        if not frame.f_globals.get("__name__", "").startswith("pangrad."):
            return True
    return False
