"""Cells that are one function and its settings."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, ClassVar

from pangrad import ops
from pangrad.dialects.mindspore._arguments import REQUIRED, choice, signature_of
from pangrad.dialects.mindspore._types import float32
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.ops import _arrays, _composite, _math, _neural, _primitives
from pangrad.nn import functional as F

TABLE: dict[str, Any] = {}
INTERNAL = ("cell_class",)


class _Stateless(Cell):
    _function: ClassVar[Callable[..., Any]]
    _signature: ClassVar[inspect.Signature]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        vars(self).update(bound.arguments, _settings=bound.args)

    def construct(self, *inputs: Any) -> Any:
        return type(self)._function(*inputs, *self._settings)


def cell_class(name: str, function: Callable[..., Any], /, **settings: Any) -> type:
    members = {"_function": staticmethod(function), "_signature": signature_of(settings), "__module__": __package__}
    return type(name, (_Stateless,), members)


def _define(name: str, function: Callable[..., Any], /, **settings: Any) -> None:
    TABLE[name] = cell_class(name, function, **settings)


def _one_hot(indices: Any, axis: int, depth: int, on_value: float, off_value: float, dtype: Any) -> Any:
    return _arrays.one_hot(indices, depth, on_value, off_value, axis).to(dtype)


def _pad(x: Any, paddings: Any, mode: str) -> Any:
    return ops.pad(x, paddings, mode=choice("Pad", "mode", mode, ("CONSTANT", "REFLECT", "SYMMETRIC")).lower())


def _padding(mode: str, rank: int) -> Callable[..., Any]:
    return lambda x, widths, *value: F.pad(x, (widths,) * 2 * rank if isinstance(widths, int) else widths, mode, *value)


_PLAIN = {
    **{
        "ReLU": ops.relu,
        "ReLU6": _neural.relu6,
        "SeLU": _neural.selu,
        "SiLU": F.silu,
        "Mish": F.mish,
        "Sigmoid": ops.sigmoid,
    },
    **{"Tanh": ops.tanh, "HSwish": _neural.hardswish, "HSigmoid": F.hardsigmoid, "LogSigmoid": F.logsigmoid},
    **{"Softsign": F.softsign, "Tanhshrink": F.tanhshrink, "FastGelu": _neural.fast_gelu, "Identity": lambda x: x},
}
for _name, _function in _PLAIN.items():
    _define(_name, _function)
for _rank in (1, 2, 3):
    _define(f"AdaptiveAvgPool{_rank}d", getattr(F, f"adaptive_avg_pool{_rank}d"), output_size=REQUIRED)
    _define(f"AdaptiveMaxPool{_rank}d", getattr(F, f"adaptive_max_pool{_rank}d"), output_size=REQUIRED)
    _define(f"ConstantPad{_rank}d", _padding("constant", _rank), padding=REQUIRED, value=REQUIRED)
    _define(f"ReflectionPad{_rank}d", _padding("reflect", _rank), padding=REQUIRED)
    _define(f"ReplicationPad{_rank}d", _padding("replicate", _rank), padding=REQUIRED)
_define("ZeroPad2d", _padding("constant", 2), padding=REQUIRED)
_define("Pad", _pad, paddings=REQUIRED, mode="CONSTANT")
_define("LeakyReLU", _neural.leaky_relu, alpha=0.2)
_define("ELU", F.elu, alpha=1.0)
_define("CELU", F.celu, alpha=1.0)
_define("GELU", lambda x, approximate: F.gelu(x, "tanh" if approximate else "none"), approximate=True)
_define("GLU", F.glu, axis=-1)
_define("Hardtanh", _neural.hardtanh, min_val=-1.0, max_val=1.0)
_define("HShrink", F.hardshrink, lambd=0.5)
_define("SoftShrink", F.softshrink, lambd=0.5)
_define("Threshold", F.threshold, threshold=REQUIRED, value=REQUIRED)
_define("Softmax", _neural.softmax, axis=-1)
_define("Softmin", F.softmin, axis=-1)
_define("LogSoftmax", _neural.log_softmax, axis=-1)
_define("Flatten", lambda x, start, end: _arrays.flatten(x, start_dim=start, end_dim=end), start_dim=1, end_dim=-1)
_define(
    "Unflatten",
    lambda x, axis, size: x.reshape(*x.shape[:axis], *size, *x.shape[axis:][1:]),
    axis=REQUIRED,
    unflattened_size=REQUIRED,
)
_define("OneHot", _one_hot, axis=-1, depth=1, on_value=1.0, off_value=0.0, dtype=float32)
_define("PixelShuffle", F.pixel_shuffle, upscale_factor=REQUIRED)
_define("PixelUnshuffle", F.pixel_unshuffle, downscale_factor=REQUIRED)
_define("ChannelShuffle", F.channel_shuffle, groups=REQUIRED)
_define(
    "Upsample",
    _neural.interpolate,
    size=None,
    scale_factor=None,
    mode="nearest",
    align_corners=None,
    recompute_scale_factor=None,
)
_define("ClipByNorm", _composite.clip_to_norm, axis=None)
_define("Norm", lambda x, axis, keep_dims: _math.norm(x, None, axis, keep_dims), axis=(), keep_dims=False)
_define("MatMul", _primitives.transposed_matmul, transpose_x1=False, transpose_x2=False)


class ResizeBilinear(Cell):
    def __init__(self, half_pixel_centers: bool = False) -> None:
        super().__init__()
        self.half_pixel_centers = half_pixel_centers

    def construct(self, x: Any, size: Any = None, scale_factor: Any = None, align_corners: bool = False) -> Any:
        size = size or [length * scale_factor for length in x.shape[2:]]
        return _primitives.resize_images("linear", x, size, align_corners, self.half_pixel_centers)


def get_activation(name: str | None) -> Any:
    by_name = {label.lower(): kind for label, kind in TABLE.items()}
    return None if name is None else by_name[choice("get_activation", "name", name, list(by_name))]()
