"""Layers as objects, whose parameters are their attributes and lie in no scope."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla import parameter
from pangrad.dialects.nnabla._definitions import Array, Sizes
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.initializer import ConstantInitializer, UniformInitializer
from pangrad.dialects.nnabla.parametric_functions._layers import Init, Rng, glorot
from pangrad.formats.files import File, name_of

__all__ = [
    "Module", "Affine", "Linear", "Convolution", "Conv1d", "Conv2d", "Conv3d", "ConvNd", "Deconvolution", "Deconv1d",
    "Deconv2d", "Deconv3d", "DeconvNd", "BatchNormalization", "BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "Embed",
]  # fmt: skip


class Module:
    """Its parameters are the variables among its attributes, and those of the modules among them."""

    def get_modules(self, memo: set[Module] | None = None, prefix: str = "") -> Iterator[tuple[str, Module]]:
        memo = set() if memo is None else memo
        if self not in memo:
            memo.add(self)
            yield prefix, self
            for name, value in vars(self).items():
                if isinstance(value, Module):
                    yield from value.get_modules(memo, f"{prefix}/{name}" if prefix else name)

    def get_parameters(self, grad_only: bool = True) -> OrderedDict[str, Variable]:
        return OrderedDict(
            (f"{prefix}/{name}", value)
            for prefix, module in self.get_modules()
            for name, value in vars(module).items()
            if isinstance(value, Variable) and (value.need_grad or not grad_only)
        )

    def save_parameters(self, path: File, grad_only: bool = False) -> None:
        parameter.save_parameters(path, {name.lstrip("/"): x for name, x in self.get_parameters(grad_only).items()})

    def load_parameters(self, path: File) -> None:
        """All of the parameters or, if one is missing or doesn't fit, none."""
        own = {name.lstrip("/"): param for name, param in self.get_parameters(False).items()}
        with parameter.parameter_scope("", OrderedDict()):
            parameter.load_parameters(path)
            stored = parameter.get_parameters(grad_only=False)
        for name, param in own.items():
            if name not in stored or stored[name].shape != param.shape:
                raise DataError(f"{name_of(path)} has no parameter {name} of shape {param.shape}.")
        for name, param in own.items():
            param.d = stored[name].d


def _new(shape: Sizes, initializer: Init | None, fixed: bool) -> Variable:
    values = initializer(shape) if callable(initializer) else np.zeros(shape) if initializer is None else initializer
    return Variable.from_numpy_array(values, need_grad=not fixed)


class Affine(Module):
    """A fully connected layer."""

    def __init__(
        self, n_inmaps: int, n_outmaps: int | Sizes, base_axis: int = 1, w_init: Init | None = None,
        b_init: Init | None = None, fix_parameters: bool = False, rng: Rng = None, with_bias: bool = True,
    ) -> None:  # fmt: skip
        outputs = int(np.prod(n_outmaps))
        self.W = _new((n_inmaps, outputs), glorot(w_init, n_inmaps, outputs, (), rng), fix_parameters)
        self.b = _new((outputs,), b_init, fix_parameters) if with_bias else None
        self.base_axis = base_axis

    def __call__(self, inp: Array) -> Array:
        return F.affine(inp, self.W, self.b, self.base_axis)


class Convolution(Module):
    """A convolution over as many axes as its kernel has."""

    _transposed = False

    def __init__(
        self, inmaps: int, outmaps: int, kernel: Sizes, pad: Sizes | None = None, stride: Sizes | None = None,
        dilation: Sizes | None = None, group: int = 1, w_init: Init | None = None, b_init: Init | None = None,
        base_axis: int = 1, fix_parameters: bool = False, rng: Rng = None, with_bias: bool = True,
    ) -> None:  # fmt: skip
        channels = (inmaps, outmaps // group) if self._transposed else (outmaps, inmaps // group)
        self.W = _new((*channels, *kernel), glorot(w_init, inmaps, outmaps, kernel, rng), fix_parameters)
        self.b = _new((outmaps,), b_init, fix_parameters) if with_bias else None
        self.base_axis, self.pad, self.stride, self.dilation, self.group = base_axis, pad, stride, dilation, group

    def __call__(self, inp: Array) -> Array:
        convolve = F.deconvolution if self._transposed else F.convolution
        return convolve(inp, self.W, self.b, self.base_axis, self.pad, self.stride, self.dilation, self.group)


class Deconvolution(Convolution):
    """The transpose of a convolution."""

    _transposed = True


class BatchNormalization(Module):
    """For inputs of `n_dims` axes. A call with `test=True` uses the running statistics."""

    def __init__(
        self, n_features: int, n_dims: int, axes: Sizes = (1,), decay_rate: float = 0.9, eps: float = 1e-5,
        batch_stat: bool = True, output_stat: bool = False, fix_parameters: bool = False,
        param_init: Mapping[str, Init] | None = None,
    ) -> None:  # fmt: skip
        (axis,) = axes
        shape = [n_features if place == axis % n_dims else 1 for place in range(n_dims)]
        initial = {"gamma": ConstantInitializer(1), "var": ConstantInitializer(1), **(param_init or {})}
        self.beta, self.gamma = (_new(shape, initial.get(name), fix_parameters) for name in ("beta", "gamma"))
        self.mean, self.var = (_new(shape, initial.get(name), True) for name in ("mean", "var"))
        self.axes, self.decay_rate, self.eps = axes, decay_rate, eps
        self.batch_stat, self.output_stat = batch_stat, output_stat

    def __call__(self, inp: Array, test: bool = False) -> Array:
        settings = self.axes, self.decay_rate, self.eps, self.batch_stat and not test, self.output_stat
        return F.batch_normalization(inp, self.beta, self.gamma, self.mean, self.var, *settings)


class BatchNorm1d(BatchNormalization):
    """For (batch, channels, length)."""

    _rank = 3

    def __init__(self, n_features: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(n_features, self._rank, *args, **kwargs)


class BatchNorm2d(BatchNorm1d):
    """For images."""

    _rank = 4


class BatchNorm3d(BatchNorm1d):
    """For volumes."""

    _rank = 5


class Embed(Module):
    """A table with a vector for each of `n_inputs` indices."""

    def __init__(
        self, n_inputs: int, n_features: int, w_init: Init | None = None, fix_parameters: bool = False
    ) -> None:
        initializer = UniformInitializer((-math.sqrt(3), math.sqrt(3))) if w_init is None else w_init
        self.W = _new((n_inputs, n_features), initializer, fix_parameters)

    def __call__(self, inp: Array) -> Array:
        return F.embed(inp, self.W)


Linear = Affine
Conv1d = Conv2d = Conv3d = ConvNd = Convolution
Deconv1d = Deconv2d = Deconv3d = DeconvNd = Deconvolution
