"""torchvision.tv_tensors: tensors whose class tells a v2 transform what they are. Ops give plain tensors."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any, ClassVar, Self, TypeVar

import PIL.Image

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.dialects import torch
from pangrad.dialects.kit import hints, public, publish
from pangrad.dialects.torch._dispatching import PLAIN_CLASSES, Function, Overrides, disabled_handler, without_subclasses
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike
from pangrad.dialects.torchvision._pictures import pixels_of

__all__ = [
    "TVTensor", "Image", "Video", "Mask", "BoundingBoxes", "BoundingBoxFormat", "KeyPoints", "set_return_type", "wrap",
]  # fmt: skip

Marked = TypeVar("Marked", bound="TVTensor")


class TVTensor(Tensor):
    """A tensor that shares the memory of `data`, which may also be an array or a PIL image."""

    # A handler makes every op in the process look for one, so `set_return_type` puts it here only if it is needed.
    __torch_function__ = disabled_handler
    _results_keep_class: ClassVar[bool] = False

    def __new__(
        cls, data: object, *, dtype: torch.dtype | None = None, device: DeviceLike = None,
        requires_grad: bool | None = None,
    ) -> Self:  # fmt: skip
        tensor = torch.as_tensor(pixels_of(data) if isinstance(data, PIL.Image.Image) else data, dtype, device)
        if issubclass(cls, Image) and ops.ndim(tensor) < 2:
            raise ValueError(f"An image needs a height and a width, but its shape is {ops.shape(tensor)}.")
        if issubclass(cls, Video) and ops.ndim(tensor) < 4:
            raise ValueError(f"A video is (..., frames, channels, height, width), not {ops.shape(tensor)}.")
        marked = _as(cls, ops.expand_dims(tensor, 0) if issubclass(cls, Image) and ops.ndim(tensor) == 2 else tensor)
        return marked if requires_grad is None else ops.set_requires_grad(marked, requires_grad)

    @hints("data", "dtype", "device", "requires_grad")  # `__new__` has read them
    def __init__(
        self, data: object, *, dtype: torch.dtype | None = None, device: DeviceLike = None,
        requires_grad: bool | None = None,
    ) -> None:  # fmt: skip
        pass

    # These keep the class. A mask that lost it would be left behind by the next transform.
    def clone(self, *args: Any, **kwargs: Any) -> Self:
        return wrap(torch.clone(self, *args, **kwargs), like=self)

    def to(self, *args: Tensor | DeviceLike | DTypeLike, **kwargs: Any) -> Self:
        converted = super().to(*args, **kwargs)
        return self if converted is self else wrap(converted, like=self)

    def detach(self) -> Self:
        return wrap(super().detach(), like=self)

    def pin_memory(self, *args: Any, **kwargs: Any) -> Self:
        return wrap(super().pin_memory(*args, **kwargs), like=self)


class Image(TVTensor):
    """Pixels, as (..., channels, height, width)."""


class Video(TVTensor):
    """Frames, as (..., frames, channels, height, width). A transform changes all of them alike."""


class Mask(TVTensor):
    """Labels of pixels. It moves with the image, by nearest neighbour, and keeps its values."""


class BoundingBoxFormat(enum.Enum):
    """Two corners, a corner and a size, or the centre and a size. The other three, of rotated boxes, are refused."""

    XYXY = "XYXY"
    XYWH = "XYWH"
    CXCYWH = "CXCYWH"
    XYWHR = "XYWHR"
    CXCYWHR = "CXCYWHR"
    XYXYXYXY = "XYXYXYXY"


def upright_format(format: BoundingBoxFormat | str) -> BoundingBoxFormat:
    known = BoundingBoxFormat[format.upper()] if isinstance(format, str) else format
    if known.value not in ("XYXY", "XYWH", "CXCYWH"):
        raise UnsupportedError(f"pangrad has no rotated boxes, so it can't take the format {known.value}.")
    return known


class Positions(TVTensor):
    """Places in an image of `canvas_size`, (height, width). They move with it, and its colours don't concern them."""

    canvas_size: tuple[int, int]
    _described_by: ClassVar[tuple[str, ...]] = ("canvas_size",)

    def __new__(
        cls, data: object, *, dtype: torch.dtype | None = None, device: DeviceLike = None,
        requires_grad: bool | None = None, **_description: object,
    ) -> Self:  # fmt: skip
        rows = torch.atleast_2d(torch.as_tensor(data, dtype, device))
        return super().__new__(cls, rows, requires_grad=requires_grad)

    def __repr__(self) -> str:
        details = "".join(f", {name}={getattr(self, name)}" for name in self._described_by)
        return f"{super().__repr__()[:-1]}{details})"


class BoundingBoxes(Positions):
    """(count, 4) boxes in a `format`. Transforms keep them inside the image unless `clamping_mode` is None."""

    _described_by = ("format", "canvas_size", "clamping_mode")

    @hints("data", "dtype", "device", "requires_grad")  # `__new__` has read them
    def __init__(
        self, data: object, *, format: BoundingBoxFormat | str, canvas_size: tuple[int, int],
        clamping_mode: str | None = "soft", dtype: torch.dtype | None = None, device: DeviceLike = None,
        requires_grad: bool | None = None,
    ) -> None:  # fmt: skip
        if ops.ndim(self) != 2:
            raise ValueError(f"Expected a 1D or 2D tensor, got {ops.ndim(self)}D")
        if clamping_mode not in ("soft", "hard", None):
            raise ValueError(f"clamping_mode must be soft, hard or None, got {clamping_mode}.")
        self.format, self.canvas_size, self.clamping_mode = upright_format(format), canvas_size, clamping_mode


class KeyPoints(Positions):
    """(..., 2) points, as x and y."""

    @hints("data", "dtype", "device", "requires_grad")  # `__new__` has read them
    def __init__(
        self, data: object, *, canvas_size: tuple[int, int], dtype: torch.dtype | None = None,
        device: DeviceLike = None, requires_grad: bool | None = None,
    ) -> None:  # fmt: skip
        if ops.shape(self)[-1] != 2:
            raise ValueError(f"Expected a tensor of shape (..., 2), not {ops.shape(self)}")
        self.canvas_size = canvas_size


def _as(cls: type[Marked], tensor: Tensor) -> Marked:
    return ops.as_class(ops.getitem(tensor, ...), cls)


@public
def wrap(wrappee: Tensor, *, like: Marked, **kwargs: object) -> Marked:
    """The same memory, as a tensor like `like`. For boxes and points, `kwargs` may give another format or size."""
    marked = _as(type(like), wrappee)
    for name in like._described_by if isinstance(like, Positions) else ():
        setattr(marked, name, kwargs.get(name, getattr(like, name)))
    if isinstance(marked, BoundingBoxes):
        marked.format = upright_format(marked.format)
    return marked


def _handler(
    cls: type[TVTensor], func: Function, types: Sequence[type], args: Sequence[object] = (),
    kwargs: Mapping[str, object] | None = None,
) -> Any:  # fmt: skip
    if not all(issubclass(cls, each) for each in types):
        return NotImplemented if cls._results_keep_class else without_subclasses(func, args, kwargs or {})
    result = without_subclasses(func, args, kwargs or {})
    if not cls._results_keep_class:
        return result
    like = next(leaf for leaf in trees.leaves([args, kwargs]) if isinstance(leaf, cls))
    return trees.mapped(lambda leaf: wrap(leaf, like=like) if type(leaf) is Tensor else leaf, result)


@public
def set_return_type(return_type: str) -> AbstractContextManager[object]:
    """Make ops on these tensors give a "TVTensor" of the same class, or a plain "Tensor". A `with` block undoes it."""
    if return_type.lower() not in ("tensor", "tvtensor"):
        raise ValueError(f"return_type must be 'TVTensor' or 'Tensor', got {return_type}")
    undo = ExitStack()
    undo.callback(setattr, TVTensor, "_results_keep_class", TVTensor._results_keep_class)
    TVTensor._results_keep_class = return_type.lower() == "tvtensor"
    if TVTensor._results_keep_class:
        TVTensor.__torch_function__, Overrides.in_use = classmethod(_handler), True
        PLAIN_CLASSES.difference_update([cls for cls in PLAIN_CLASSES if issubclass(cls, TVTensor)])
    return undo


publish("torchvision.tv_tensors", TVTensor, Image, Video, Mask, BoundingBoxFormat, BoundingBoxes, KeyPoints)
