"""Whether operations run when they are called, or are added to a static program."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from pangrad.dialects.kit import public

if TYPE_CHECKING:
    from pangrad.dialects.paddle.nn._base import Layer


class Builder(Protocol):
    """Adds a call to the current program if it belongs there, and else makes it."""

    def function(self, body: Callable[..., object], args: tuple[object, ...], kwargs: dict[str, object]) -> object: ...
    def layer(self, layer: Layer, args: tuple[object, ...], kwargs: dict[str, object]) -> object: ...


class _Mode:
    static: bool | None = None  # until a program decides, `fluid` is static and the rest is dynamic
    training = True  # what the last `train` or `eval` of any layer chose, which fluid's `dropout` follows
    guarded = False  # inside `fluid.dygraph.guard`, where gradients behave as in release 1
    builder: Builder | None = None  # set once there can be variables, so that dynamic programs pay for none of it


mode = _Mode()


@public
def in_dynamic_mode() -> bool:
    """Whether operations run when they are called."""
    return not mode.static
