"""Linear layers, and what all layers share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import ParamSpec, Protocol, cast, overload

import numpy as np

from pangrad.dialects.kit import Declaration, Public, public
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import Array, Sizes
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.initializer import (
    ConstantInitializer,
    UniformInitializer,
    calc_uniform_lim_glorot,
)
from pangrad.dialects.nnabla.parameter import get_parameter_or_create, parameter_scope

Init = Callable[..., np.ndarray] | np.ndarray  # an initializer, or the first values
Rng = np.random.RandomState | None
Transform = Callable[[Variable], Variable]


P = ParamSpec("P")


def _in_scope(declared: Declaration[str]) -> Callable[..., Array]:
    """The door: the body runs in its own scope, within that of the argument `name` if that is given."""
    body, scope = declared.body, declared.traits

    def scoped(*args: object, name: str | None = None, **kwargs: object) -> Array:
        with parameter_scope(f"{name or ''}/{scope}"):
            return body(*args, **kwargs)

    return scoped


class Layer(Protocol[P]):
    """A parametric function, which takes the keyword `name` besides its own arguments."""

    @overload
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Array: ...
    @overload
    def __call__(self, *args: object, name: str | None, **kwargs: object) -> Array: ...


class _LayerDecorator(Protocol):
    def __call__(self, scope: str, /, *, hints: tuple[str, ...] = ()) -> Callable[[Callable[P, Array]], Layer[P]]: ...


layer = cast(_LayerDecorator, Public(door=_in_scope, keywords=("name",)))  # its door adds to each signature


@public(hints=("param_desc",))
def parametric_function_api(
    scope_name: str | None = None, param_desc: object = None
) -> Callable[[Callable[..., Array]], Callable[..., Array]]:
    """Makes a function a layer, whose parameters go in the scope `scope_name`, within that of a keyword `name`."""
    return lambda body: layer(scope_name or body.__name__)(body)


def trainable(
    name: str, shape: Sizes, initializer: Init | None, fixed: bool, transform: Transform | None = None
) -> Array:
    param = get_parameter_or_create(name, shape, initializer, True, not fixed)
    return param if transform is None else transform(param)


def glorot(given: Init | None, inputs: int, outputs: int, kernel: Sizes, rng: Rng) -> Init:
    return UniformInitializer(calc_uniform_lim_glorot(inputs, outputs, kernel), rng) if given is None else given


@layer("affine")
def affine(
    inp: Array,
    n_outmaps: int | Sizes,
    base_axis: int = 1,
    w_init: Init | None = None,
    b_init: Init | None = None,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
    apply_w: Transform | None = None,
    apply_b: Transform | None = None,
) -> Array:
    """A fully connected layer: `inp @ W + b`.

    Args:
        n_outmaps: the size, or the shape, of each sample's output.
        base_axis: the axes from this one on are the inputs.
        w_init, b_init: initializers or arrays. By default, Glorot's uniform weights and a zero bias.
        fix_parameters: no gradient reaches the parameters through this use.
        apply_w, apply_b: functions to pass the parameters through.
        name: a scope for the parameters. Layers in one scope share them.

    Example:
        h = F.relu(PF.affine(x, 100, name="hidden"))
    """
    inputs, outputs = math.prod(inp.shape[base_axis:]), np.atleast_1d(n_outmaps).tolist()
    w = trainable("W", (inputs, *outputs), glorot(w_init, inputs, math.prod(outputs), (), rng), fix_parameters, apply_w)
    b = trainable("b", outputs, b_init, fix_parameters, apply_b) if with_bias else None
    return F.affine(inp, w, b, base_axis)


def _kernel_shape(first: int, second: int, kernel: Sizes, channel_last: bool) -> Sizes:
    return (first, *kernel, second) if channel_last else (first, second, *kernel)


@layer("conv")
def convolution(
    inp: Array,
    outmaps: int,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    group: int = 1,
    channel_last: bool = False,
    w_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
    apply_w: Transform | None = None,
    apply_b: Transform | None = None,
) -> Array:
    """Slides `outmaps` learned filters of size `kernel` over (batch, channels, *space).

    `pad`, `stride` and `dilation` have a number for each axis. See `affine` for the arguments that all layers share.

        h = PF.convolution(images, 16, (3, 3), pad=(1, 1), name="first")
    """
    inmaps = inp.shape[-1 if channel_last else base_axis]
    shape = _kernel_shape(outmaps, inmaps // group, kernel, channel_last)
    w = trainable("W", shape, glorot(w_init, inmaps, outmaps, kernel, rng), fix_parameters, apply_w)
    b = trainable("b", (outmaps,), b_init, fix_parameters, apply_b) if with_bias else None
    return F.convolution(inp, w, b, base_axis, pad, stride, dilation, group, channel_last)


@layer("deformable_conv")
def deformable_convolution(
    inp: Array, outmaps: int, kernel: Sizes, offset: Array, mask: Array | None = None, pad: Sizes | None = None,
    stride: Sizes | None = None, dilation: Sizes | None = None, group: int = 1, deformable_group: int = 1,
    channel_last: bool = False, w_init: Init | None = None, b_init: Init | None = None, base_axis: int = 1,
    fix_parameters: bool = False, rng: Rng = None, with_bias: bool = True, apply_w: Transform | None = None,
    apply_b: Transform | None = None,
) -> Array:  # fmt: skip
    """`F.deformable_convolution` with learned filters."""
    inmaps = inp.shape[base_axis]
    initializer = glorot(w_init, inmaps, outmaps, kernel, rng)
    w = trainable("W", (outmaps, inmaps // group, *kernel), initializer, fix_parameters, apply_w)
    b = trainable("b", (outmaps,), b_init, fix_parameters, apply_b) if with_bias else None
    geometry = base_axis, pad, stride, dilation, group, deformable_group, channel_last
    return F.deformable_convolution(inp, w, offset, mask, b, *geometry)


@layer("deconv")
def deconvolution(
    inp: Array,
    outmaps: int,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    group: int = 1,
    channel_last: bool = False,
    output_padding: Sizes | None = None,
    w_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
    apply_w: Transform | None = None,
    apply_b: Transform | None = None,
) -> Array:
    """The transpose of `convolution`, which makes images larger by the stride."""
    inmaps = inp.shape[-1 if channel_last else base_axis]
    shape = _kernel_shape(inmaps, outmaps // group, kernel, channel_last)
    w = trainable("W", shape, glorot(w_init, inmaps, outmaps, kernel, rng), fix_parameters, apply_w)
    b = trainable("b", (outmaps,), b_init, fix_parameters, apply_b) if with_bias else None
    return F.deconvolution(inp, w, b, base_axis, pad, stride, dilation, group, channel_last, output_padding)


@layer("depthwise_conv")
def depthwise_convolution(
    inp: Array,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    multiplier: int = 1,
    w_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
) -> Array:
    """A convolution of each channel alone, by `multiplier` learned filters."""
    inmaps = inp.shape[base_axis]
    outmaps = inmaps * multiplier
    w = trainable("W", (outmaps, *kernel), glorot(w_init, inmaps, outmaps, kernel, rng), fix_parameters)
    b = trainable("b", (outmaps,), b_init, fix_parameters) if with_bias else None
    return F.depthwise_convolution(inp, w, b, base_axis, pad, stride, dilation, multiplier)


@layer("depthwise_deconv")
def depthwise_deconvolution(
    inp: Array,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    divisor: int = 1,
    w_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
) -> Array:
    """The transpose of `depthwise_convolution`."""
    inmaps = inp.shape[base_axis]
    w = trainable("W", (inmaps, *kernel), glorot(w_init, inmaps, inmaps, kernel, rng), fix_parameters)
    b = trainable("b", (inmaps // divisor,), b_init, fix_parameters) if with_bias else None
    return F.depthwise_deconvolution(inp, w, b, base_axis, pad, stride, dilation, divisor)


@layer("embed")
def embed(
    inp: Array,
    n_inputs: int,
    n_features: int,
    initializer: Init | None = None,
    fix_parameters: bool = False,
    apply_w: Transform | None = None,
) -> Array:
    """A learned vector of `n_features` for each of `n_inputs` ids."""
    initializer = UniformInitializer((-math.sqrt(3), math.sqrt(3))) if initializer is None else initializer
    return F.embed(inp, trainable("W", (n_inputs, n_features), initializer, fix_parameters, apply_w))


@layer("prelu")
def prelu(
    inp: Array, base_axis: int = 1, shared: bool = True, fix_parameters: bool = False, slope_init: Init | None = None
) -> Array:
    """Negative elements are multiplied by a learned slope: one that is `shared`, or one for each channel."""
    initializer = ConstantInitializer(0.25) if slope_init is None else slope_init
    slope = trainable("slope", () if shared else (inp.shape[base_axis],), initializer, fix_parameters)
    return F.prelu(inp, slope, base_axis)
