"""A tensor as text. One number format is chosen for all of it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.host import peek
from pangrad.dialects.torch._placement import tensor_type_device
from pangrad.dialects.torch._public import plain, public
from pangrad.dialects.torch._tensor import Tensor


@dataclass
class Options:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


options = Options()
_PROFILES = {"default": Options(), "short": Options(precision=2, edgeitems=2), "full": Options(threshold=math.inf)}


@plain
def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Choose how tensors print. A `profile` is "default", "short" or "full"."""
    if profile is not None:
        vars(options).update(vars(_PROFILES[profile]))
    given = {"precision": precision, "threshold": threshold, "edgeitems": edgeitems, "linewidth": linewidth}
    vars(options).update({name: value for name, value in given.items() if value is not None}, sci_mode=sci_mode)


class _Style:
    """How to write each of the given real numbers, and how wide the widest is."""

    def __init__(self, values: np.ndarray) -> None:
        self.spec, self.whole = "", False
        if values.dtype.kind == "f":
            values = values[np.isfinite(values) & (values != 0)]
            sizes = np.abs(values.astype(np.float64))
            self.whole = bool((sizes == np.ceil(sizes)).all())
            scientific = bool(sizes.size) and (sizes.max() > min(1e8, 1000 * sizes.min()) or sizes.min() < 1e-4)
            if options.sci_mode is not None:
                scientific = options.sci_mode
            self.whole &= not scientific
            self.spec = "#.0f" if self.whole else f".{options.precision}{'e' if scientific else 'f'}"
        self.width = max((len(format(value, self.spec)) for value in values.reshape(-1).tolist()), default=1)

    def write(self, value: complex) -> str:
        return format(value, self.spec).rjust(self.width)


class _ComplexStyle:
    def __init__(self, values: np.ndarray) -> None:
        self.real, self.imaginary = _Style(values.real), _Style(values.imag)
        self.width = self.real.width + self.imaginary.width + 1

    def write(self, value: complex) -> str:
        return f"{self.real.write(value.real)}{format(value.imag, '+' + self.imaginary.spec)}j"


def values_text(values: np.ndarray, indent: int) -> str:
    if not values.size:
        return "[]"
    edge = options.edgeitems
    cut = [values.size > options.threshold and size > 2 * edge for size in values.shape]
    for axis in np.flatnonzero(cut):
        values = values.take([*range(edge), *range(-edge, 0)], axis)
    values = values.astype(dtypes.working(values.dtype))
    style = _ComplexStyle(values) if values.dtype.kind == "c" else _Style(values)

    def write(part: Any, axis: int) -> str:
        remaining = len(cut) - axis
        if not remaining:
            return style.write(part)
        items = [write(item, axis + 1) for item in part]
        if cut[axis]:
            items.insert(edge, " ..." if remaining == 1 else "...")
        if remaining == 1:
            across = max(1, (options.linewidth - indent - axis) // (style.width + 2))
            items = [", ".join(items[start : start + across]) for start in range(0, len(items), across)]
        return "[" + ("," + "\n" * max(remaining - 1, 1) + " " * (indent + axis + 1)).join(items) + "]"

    return write(values.tolist(), 0)


def with_notes(text: str, notes: list[str], indent: int, *, own_line: bool = False) -> str:
    """Close the text with notes such as the dtype, each on the current line if it fits."""
    used = len(text) - text.rfind("\n") + 1
    for note in notes:
        if own_line or used + len(note) + 2 > options.linewidth:
            text, used, own_line = f"{text},\n{' ' * indent}{note}", indent + len(note), False
        else:
            text, used = f"{text}, {note}", used + len(note) + 2
    return text + ")"


@public.method(name="__repr__")
def tensor_text(x: Tensor, *, tensor_contents: str | None = None) -> str:
    """The values, or `tensor_contents` in their place, with whatever else is not as by default."""
    spec, notes = x._spec, []
    implied = dtypes.default_of(dtypes.KINDS[spec.dtype]) if spec.size and not x.is_meta else dtypes.default_float()
    if spec.device is not tensor_type_device():
        notes.append(f"device='{x.device}'")
    if x.is_meta or (not spec.size and spec.rank != 1):
        notes.append(f"size={spec.shape}")
    if spec.dtype != implied:
        notes.append(f"dtype={x.dtype}")
    if x.grad_fn is not None:
        notes.append(f"grad_fn=<{type(x.grad_fn).__name__}>")
    elif x.requires_grad:
        notes.append("requires_grad=True")
    prefix = "tensor(" if type(x) is Tensor else f"{type(x).__name__}("
    if tensor_contents is None:
        tensor_contents = "..." if x.is_meta else values_text(peek(x), len(prefix))
    return with_notes(prefix + tensor_contents, notes, len(prefix))


@public.method(name="__format__")
def _formatted(self: Tensor, spec: str) -> str:
    """A plain scalar is formatted as its number."""
    bare = not self.ndim and type(self) is Tensor and not self.is_meta
    return format(ops.item(self), spec) if bare else object.__format__(self, spec)
