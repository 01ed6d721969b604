"""Where PyTorch's pooling and interpolation go beyond the native ones."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._registry import FUNCTIONS
from pangrad.nn.functional import shaping
from pangrad.nn.functional.layouts import spatial
from pangrad.ops import resampling
from pangrad.ops.windows import per_axis

_SMALL_IMAGE = 128  # the height plus width up to which the original uses another kernel


def with_padding_limit(pool: Callable[..., Any]) -> Callable[..., Any]:
    rank = int(pool.__name__[-2])

    @functools.wraps(pool)
    def checked(input: Any, kernel_size: Any, stride: Any = None, padding: Any = 0, *args: Any, **kwargs: Any) -> Any:
        if padding:
            spans, margins = per_axis("kernel_size", kernel_size, rank), per_axis("padding", padding, rank, least=0)
            if any(margin > span // 2 for span, margin in zip(spans, margins, strict=True)):
                raise ShapeError(
                    f"{pool.__name__} pads by at most half of the kernel's size, {kernel_size}, not by {padding}."
                )
        return pool(input, kernel_size, stride, padding, *args, **kwargs)

    return checked


def interpolate(
    input: BaseTensor, size: Any = None, scale_factor: Any = None, mode: str = "nearest", *args: Any, **kwargs: Any
) -> Any:
    """Where a small image's side stays or doubles, the original takes the nearest pixels as for a factor of 1 or 2."""
    if mode == "nearest" and scale_factor is not None and ops.ndim(input) == 4 and np.size(scale_factor) < 3:
        sides = list(zip(ops.shape(input)[2:], np.broadcast_to(scale_factor, 2).tolist(), strict=True))
        if sum(math.floor(side * factor) for side, factor in sides) <= _SMALL_IMAGE:
            scale_factor = [_snapped(side, factor) for side, factor in sides]
    return shaping.interpolate(input, size, scale_factor, mode, *args, **kwargs)


def _snapped(side: int, factor: float) -> float:
    return {side: 1.0, 2 * side: 2.0}.get(math.floor(side * factor), factor)


def fractional_max_pool(rank: int) -> Callable[..., Any]:
    name = f"fractional_max_pool{rank}d"

    def pool(
        input: BaseTensor, kernel_size: Any, output_size: Any = None, output_ratio: Any = None,
        return_indices: bool = False, _random_samples: Any = None,
    ) -> Any:  # fmt: skip
        if output_size is None and output_ratio is None:
            raise ValueError(f"{name} needs output_size or output_ratio.")
        if output_size is None:
            sides = zip(ops.shape(input)[-rank:], np.broadcast_to(output_ratio, rank), strict=True)
            output_size = [int(side * ratio) for side, ratio in sides]

        def batched(x: BaseTensor) -> Any:
            shape = (*ops.shape(x)[:2], rank)
            drawn = (
                FUNCTIONS["rand"](shape, dtype=ops.dtype(x), device="cpu")
                if _random_samples is None
                else _random_samples
            )
            phases = peek(drawn).reshape(shape)[..., :: -1 if rank == 2 else 1]  # in 2d, the width's comes first
            kernel, size = per_axis("kernel_size", kernel_size, rank), per_axis("output_size", output_size, rank)
            return resampling.fractional_max_pool(x, kernel, size, phases)

        values, places = spatial(name, rank, batched, input)
        return (values, places) if return_indices else values

    pool.__name__ = pool.__qualname__ = name
    return pool
