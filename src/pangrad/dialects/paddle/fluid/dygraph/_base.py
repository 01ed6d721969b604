"""Entering dynamic mode, and its files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import _files, jit, utils
from pangrad.dialects.paddle._mode import mode
from pangrad.dialects.paddle._places import PlaceLike
from pangrad.dialects.paddle._tensor import Parameter, Tensor, to_tensor
from pangrad.dialects.paddle.device import get_device, set_device
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.dialects.paddle.static._inputs import InputSpec
from pangrad.dialects.paddle.static._modes import disable_static
from pangrad.formats.paddle.programs import write_together
from pangrad.ops.signatures import DTypeLike


@public
@contextlib.contextmanager
def guard(place: PlaceLike = None) -> Iterator[None]:
    """A context in which operations run when they are called, and generated names count from zero.

    As in release 1, a backward pass replaces the gradients that it reaches, and doesn't add to them.
    """
    static, builder, guarded, device = mode.static, mode.builder, mode.guarded, get_device()
    disable_static(place)
    mode.training = mode.guarded = True
    try:
        with utils.guard():
            yield
    finally:
        mode.static, mode.builder, mode.guarded = static, builder, guarded
        set_device(str(device))


@public
def enabled() -> bool:
    """Whether fluid's operations run when they are called."""
    return mode.static is False


@public(hints=("zero_copy",))
def to_variable(
    value: ArrayLike, name: str | None = None, zero_copy: bool | None = None, dtype: DTypeLike = None
) -> Tensor:
    """A tensor with a copy of an array. A tensor is returned as it is."""
    if isinstance(value, Tensor):
        return value if dtype is None else to_tensor(value, dtype)
    return to_tensor(np.asarray(value), dtype)


@public
def save_dygraph(state_dict: Mapping[str, object], model_path: str) -> None:
    """Write a layer's state to `model_path.pdparams`, or an optimizer's to `model_path.pdopt`."""
    weights = any(isinstance(x, Parameter) for x in state_dict.values())
    _files.save(state_dict, f"{model_path}.{'pdparams' if weights else 'pdopt'}", protocol=2)


@public
def load_dygraph(model_path: str) -> tuple[dict[str, np.ndarray] | None, dict[str, np.ndarray] | None]:
    """The arrays of a layer's state and of an optimizer's. One whose file isn't there is None."""
    prefix = os.fspath(model_path).removesuffix(".pdparams").removesuffix(".pdopt")
    paths = [f"{prefix}.pdparams", f"{prefix}.pdopt"]
    if not any(map(os.path.isfile, paths)):
        raise ValueError(f"There is neither {paths[0]} nor {paths[1]}.")
    weights, state = (_files.load(path, return_numpy=True) if os.path.isfile(path) else None for path in paths)
    return weights, state


class TracedLayer:
    """A layer with examples of its inputs, so that it can be saved for inference. `trace` makes one."""

    def __init__(self, layer: Layer, inputs: Sequence[Tensor]) -> None:
        self._layer, self._inputs = layer, inputs

    @staticmethod
    def trace(layer: Layer, inputs: Tensor | Sequence[Tensor]) -> tuple[Any, TracedLayer]:
        """The layer's outputs, and the traced layer."""
        given = trees.leaves(inputs)
        return layer(*given), TracedLayer(layer, given)

    def __call__(self, inputs: Sequence[ArrayLike]) -> list[np.ndarray]:
        return [x.numpy() for x in trees.tensors_in(self._layer(*map(to_variable, inputs)))]

    def save_inference_model(
        self, dirname: str, feed: Sequence[int] | None = None, fetch: Sequence[int] | None = None
    ) -> None:
        """Write `__model__` and the weights. `feed` and `fetch` pick inputs and outputs."""
        specs = [InputSpec([None, *x.shape[1:]], x.dtype, f"feed_{place}") for place, x in enumerate(self._inputs)]
        try:
            exported = jit.exported(self._layer, specs)
        except UnsupportedError:  # the layer is written for one size of batch
            exported = jit.exported(
                self._layer,
                [InputSpec(x.shape, x.dtype, spec.name) for x, spec in zip(self._inputs, specs, strict=True)],
            )
        feeds = exported.feeds if feed is None else [exported.feeds[place] for place in feed]
        fetches = exported.fetches if fetch is None else [exported.fetches[place] for place in fetch]
        write_together(exported._replace(feeds=feeds, fetches=fetches).folder(Path(dirname, "__model__"), None))
