"""Layers that normalize activations or weights."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pangrad.core.shapes import reduced_shape, resolve_axes
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import Array, Axes, Sizes, listed
from pangrad.dialects.nnabla.initializer import (
    ConstantInitializer,
    NormalInitializer,
    WeightNormalizationScaleInitializer,
)
from pangrad.dialects.nnabla.parameter import get_parameter_or_create
from pangrad.dialects.nnabla.parametric_functions._layers import (
    Init,
    layer,
    trainable,
)

if TYPE_CHECKING:
    from pangrad.dialects.nnabla._variable import Variable
    from pangrad.dialects.nnabla.communicators import Communicator


def _along(inp: Array, axes: Axes) -> Sizes:
    """The shape of parameters that vary along `axes` alone."""
    kept = resolve_axes(listed(axes), inp.ndim)
    return [size if axis in kept else 1 for axis, size in enumerate(inp.shape)]


def _shift_and_scale(
    shape: Sizes, fixed: bool, param_init: Mapping[str, Init] | None, no_scale: bool, no_bias: bool
) -> tuple[Variable | None, Variable | None]:
    initial = {"beta": None, "gamma": ConstantInitializer(1), **(param_init or {})}
    beta = None if no_bias else trainable("beta", shape, initial["beta"], fixed)
    return beta, None if no_scale else trainable("gamma", shape, initial["gamma"], fixed)


def _batch_parameters(
    shape: Sizes, fixed: bool, param_init: Mapping[str, Init] | None, no_scale: bool, no_bias: bool
) -> list[Variable | None]:
    initial = {"mean": None, "var": ConstantInitializer(1), **(param_init or {})}
    learned = _shift_and_scale(shape, fixed, param_init, no_scale, no_bias)
    return [*learned, *(get_parameter_or_create(name, shape, initial[name], False) for name in ("mean", "var"))]


@layer("bn")
def batch_normalization(
    inp: Array,
    axes: Axes = (1,),
    decay_rate: float = 0.9,
    eps: float = 1e-5,
    batch_stat: bool = True,
    output_stat: bool = False,
    fix_parameters: bool = False,
    param_init: Mapping[str, Init] | None = None,
    no_scale: bool = False,
    no_bias: bool = False,
) -> Array:
    """Standardizes each channel, then scales and shifts it by learned values.

    It uses the batch's statistics and keeps running ones; a graph built with `batch_stat=False` uses those.

        h = PF.batch_normalization(h, batch_stat=not test, name="first")
    """
    beta, gamma, mean, variance = _batch_parameters(_along(inp, axes), fix_parameters, param_init, no_scale, no_bias)
    return F.batch_normalization(inp, beta, gamma, mean, variance, axes, decay_rate, eps, batch_stat, output_stat)


@layer("bn")
def sync_batch_normalization(
    inp: Array, comm: Communicator | None, group: str = "world", axes: Axes = (1,), decay_rate: float = 0.9,
    eps: float = 1e-5, batch_stat: bool = True, output_stat: bool = False, fix_parameters: bool = False,
    param_init: Mapping[str, Init] | None = None, no_scale: bool = False, no_bias: bool = False,
) -> Array:  # fmt: skip
    """`batch_normalization` by the statistics of all the batches in a communicator's `group`."""
    beta, gamma, mean, variance = _batch_parameters(_along(inp, axes), fix_parameters, param_init, no_scale, no_bias)
    settings = axes, decay_rate, eps, batch_stat, output_stat
    return F.sync_batch_normalization(inp, beta, gamma, mean, variance, comm, group, *settings)


@layer("bn")
def fused_batch_normalization(
    inp: Array,
    z: Array | None = None,
    axes: Axes = (1,),
    decay_rate: float = 0.9,
    eps: float = 1e-5,
    batch_stat: bool = True,
    nonlinearity: str = "relu",
    output_stat: bool = False,
    fix_parameters: bool = False,
    param_init: Mapping[str, Init] | None = None,
    no_scale: bool = False,
    no_bias: bool = False,
) -> Array:
    """`relu(batch_normalization(inp) + z)`."""
    beta, gamma, mean, variance = _batch_parameters(_along(inp, axes), fix_parameters, param_init, no_scale, no_bias)
    return F.fused_batch_normalization(
        inp, beta, gamma, mean, variance, z, axes, decay_rate, eps, batch_stat, nonlinearity, output_stat
    )


@layer("layer_normalization")
def layer_normalization(
    inp: Array,
    batch_axis: Axes = 0,
    eps: float = 1e-5,
    output_stat: bool = False,
    fix_parameters: bool = False,
    param_init: Mapping[str, Init] | None = None,
    no_scale: bool = False,
    no_bias: bool = False,
) -> Array:
    """Standardizes each sample, then scales and shifts it by learned values."""
    shape = reduced_shape(inp.shape, resolve_axes(batch_axis, inp.ndim), True)
    beta, gamma = _shift_and_scale(shape, fix_parameters, param_init, no_scale, no_bias)
    return F.layer_normalization(inp, beta, gamma, batch_axis, eps, output_stat)


@layer("instance_normalization")
def instance_normalization(
    inp: Array,
    channel_axis: int = 1,
    batch_axis: Axes = 0,
    eps: float = 1e-5,
    output_stat: bool = False,
    fix_parameters: bool = False,
    param_init: Mapping[str, Init] | None = None,
    no_scale: bool = False,
    no_bias: bool = False,
) -> Array:
    """Standardizes each channel of each sample, then scales and shifts it by learned values."""
    beta, gamma = _shift_and_scale(_along(inp, channel_axis), fix_parameters, param_init, no_scale, no_bias)
    return F.instance_normalization(inp, beta, gamma, channel_axis, batch_axis, eps, output_stat)


@layer("group_normalization")
def group_normalization(
    inp: Array,
    num_groups: int,
    channel_axis: int = 1,
    batch_axis: Axes = 0,
    eps: float = 1e-5,
    output_stat: bool = False,
    fix_parameters: bool = False,
    param_init: Mapping[str, Init] | None = None,
    no_scale: bool = False,
    no_bias: bool = False,
) -> Array:
    """Standardizes each sample within groups of channels, then scales and shifts it by learned values."""
    beta, gamma = _shift_and_scale(_along(inp, channel_axis), fix_parameters, param_init, no_scale, no_bias)
    return F.group_normalization(inp, beta, gamma, num_groups, channel_axis, batch_axis, eps, output_stat)


@layer("spectral-norm", hints=("fix_parameters",))
def spectral_norm(
    w: Array,
    dim: int = 0,
    itr: int = 1,
    eps: float = 1e-12,
    test: bool = False,
    u_init: Init | None = None,
    fix_parameters: bool = True,
) -> Array:
    """Weights over their largest singular value, for `apply_w`. Its estimate's vector `u` is never trained."""
    u = get_parameter_or_create("u", (w.shape[dim],), NormalInitializer() if u_init is None else u_init, False)
    return F.spectral_norm(w, u, dim, itr, eps, test)


@layer("wn")
def weight_normalization(
    w: Array, dim: int = 0, eps: float = 1e-12, g_init: Init | None = None, fix_parameters: bool = False
) -> Array:
    """Weights scaled to learned lengths, for `apply_w`."""
    initializer = WeightNormalizationScaleInitializer(w, dim, eps) if g_init is None else g_init
    return F.weight_normalization(w, trainable("g", (w.shape[dim],), initializer, fix_parameters), dim, eps)
