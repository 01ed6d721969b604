"""Normalization of activations and of weights. Scales, shifts and statistics have the rank of the input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.shapes import reduced_shape, resolve_axes
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._definitions import Array, Axes, Op, function, listed
from pangrad.dialects.nnabla.functions import _reductions
from pangrad.dialects.nnabla.functions._elementwise import add2, relu
from pangrad.dialects.nnabla.functions._shaping import constant, reshape
from pangrad.ops import norms

if TYPE_CHECKING:
    from pangrad.dialects.nnabla.communicators import Communicator

_blend = ops.elementwise("running_mean", lambda old, new, keep, gain: keep * old + gain * new)


def _other_axes(rank: int, *axes: Axes) -> tuple[int, ...]:
    named = resolve_axes([axis for group in axes for axis in listed(group)], rank)
    return tuple(axis for axis in range(rank) if axis not in named)


def _or_constant(parameter: Array, value: float, shape: Sequence[int]) -> Array:
    return constant(value, shape) if parameter is None else parameter


def _with_statistics(y: Array, x: Array, axes: Sequence[int], output_stat: bool) -> Array:
    if not output_stat:
        return y
    mean = _reductions.mean(x, axes, True)
    return y, mean, _reductions.mean((x - mean) ** 2, axes, True)


@function(Op("BatchNormalization", 5, writes=lambda given: (3, 4) if given["batch_stat"] else ()))
def _batch_normalization(
    x: Array,
    beta: Array,
    gamma: Array,
    mean: Array,
    variance: Array,
    axes: Axes = (1,),
    decay_rate: float = 0.9,
    eps: float = 1e-5,
    batch_stat: bool = True,
) -> Array:
    others = _other_axes(ops.ndim(x), axes)
    shape = reduced_shape(ops.shape(x), others, True)
    for parameter in (beta, gamma, mean, variance):
        if ops.shape(parameter) != shape:
            raise ShapeError(
                f"BatchNormalization of {ops.shape(x)} needs parameters {shape}, not {ops.shape(parameter)}."
            )
    scale, shift = ops.squeeze(gamma, others), ops.squeeze(beta, others)
    if not batch_stat and ops.ndim(scale) == 1:
        statistics = ops.squeeze(mean, others), ops.squeeze(variance, others)
        return ops.rescale(x, *statistics, axis=listed(axes)[0], eps=eps, scale=scale, shift=shift)
    if not batch_stat:
        return (x - mean) * (gamma * ops.rsqrt(variance + eps)) + beta
    y, batch_mean, batch_variance = ops.standardize(x, others, eps=eps, scale=scale, shift=shift, features=axes)
    return y, *_running(mean, variance, batch_mean, batch_variance, ops.size(x) // ops.size(mean), decay_rate)


def _running(
    mean: Array, variance: Array, new_mean: Array, new_variance: Array, count: int, keep: float
) -> list[Array]:
    """The running statistics, moved towards those of `count` values."""
    shape, gain = ops.shape(mean), 1 - keep
    with ops.no_grad():
        mean = _blend(mean, ops.reshape(new_mean, shape), keep, gain)
        return [mean, _blend(variance, ops.reshape(new_variance, shape), keep, gain * count / max(count - 1, 1))]


@function(Op("SyncBatchNormalization", 5, writes=lambda _: (3, 4), communicates=True))
def _sync_batch_normalization(
    x: Array, beta: Array, gamma: Array, mean: Array, variance: Array, comm: Communicator, group: str, axes: Axes,
    decay_rate: float, eps: float,
) -> Array:  # fmt: skip
    from pangrad.distributed.normalization import pooled_statistics

    if ops.lacks_values(x):
        return x, mean, variance
    *pooled, count = pooled_statistics(x, _other_axes(ops.ndim(x), axes), group=comm._group(group))
    centre, spread = (ops.reshape(statistic, ops.shape(mean)) for statistic in pooled)
    y = (x - centre) * (gamma * ops.rsqrt(spread + eps)) + beta
    return y, *_running(mean, variance, centre, spread, count, decay_rate)


@public(hints=("n_outputs",))
def batch_normalization(
    x: Array,
    beta: Array,
    gamma: Array,
    mean: Array,
    variance: Array,
    axes: Axes = (1,),
    decay_rate: float = 0.9,
    eps: float = 1e-5,
    batch_stat: bool = True,
    output_stat: bool = False,
    n_outputs: int | None = None,
) -> Array:
    """Standardize each place along `axes`, then scale by `gamma` and add `beta`.

    With `batch_stat`, it uses the batch's statistics and moves `mean` and `variance` towards them; else it uses those.
    """
    if not batch_stat and (mean is None or variance is None):
        raise ValueError("With batch_stat=False, batch_normalization needs a mean and a variance.")
    others = _other_axes(x.ndim, axes)
    shape = reduced_shape(x.shape, others, True)
    beta, mean = _or_constant(beta, 0, shape), _or_constant(mean, 0, shape)
    gamma, variance = _or_constant(gamma, 1, shape), _or_constant(variance, 1, shape)
    y = _batch_normalization(x, beta, gamma, mean, variance, axes, decay_rate, eps, batch_stat)
    return _with_statistics(y, x, others, output_stat)


@public(hints=("n_outputs",))
def sync_batch_normalization(
    x: Array, beta: Array, gamma: Array, mean: Array, variance: Array, comm: Communicator | None, group: str = "world",
    axes: Axes = (1,), decay_rate: float = 0.9, eps: float = 1e-5, batch_stat: bool = True, output_stat: bool = False,
    n_outputs: int | None = None,
) -> Array:  # fmt: skip
    """`batch_normalization` by the statistics of all the batches in a communicator's `group`."""
    if not batch_stat or comm is None or comm._group(group).size == 1:
        return batch_normalization(x, beta, gamma, mean, variance, axes, decay_rate, eps, batch_stat, output_stat)
    if output_stat:
        raise UnsupportedError("output_stat of a batch normalization over several ranks is not supported by pangrad.")
    beta, gamma = _or_constant(beta, 0, mean.shape), _or_constant(gamma, 1, mean.shape)
    return _sync_batch_normalization(x, beta, gamma, mean, variance, comm, group, axes, decay_rate, eps)


@public(hints=("n_outputs",))
def fused_batch_normalization(
    x: Array,
    beta: Array,
    gamma: Array,
    mean: Array,
    variance: Array,
    z: Array | None = None,
    axes: Axes = (1,),
    decay_rate: float = 0.9,
    eps: float = 1e-5,
    batch_stat: bool = True,
    nonlinearity: str = "relu",
    output_stat: bool = False,
    n_outputs: int | None = None,
) -> Array:
    """`relu(batch_normalization(x) + z)`."""
    if nonlinearity != "relu":
        raise ValueError(f"The only nonlinearity is 'relu', not {nonlinearity!r}.")
    y = batch_normalization(x, beta, gamma, mean, variance, axes, decay_rate, eps, batch_stat)
    return _with_statistics(relu(y if z is None else add2(y, z)), x, _other_axes(x.ndim, axes), output_stat)


@function(Op("TensorNormalization", 3))
def _standardized(
    x: Array,
    beta: Array | None = None,
    gamma: Array | None = None,
    axes: Axes = (1,),
    eps: float = 1e-5,
    no_scale: bool = False,
    no_bias: bool = False,
) -> Array:
    """Each place along `axes` has statistics of its own. Absent inputs are left out, so the rest move up."""
    y = ops.standardize(x, _other_axes(ops.ndim(x), axes), eps=eps)[0]
    beta, gamma = (None, beta) if no_bias else (beta, gamma)
    return _scaled(y, beta, None if no_scale else gamma)


def _normalized(x: Array, kept: Sequence[int], beta: Array, gamma: Array, eps: float, output_stat: bool) -> Array:
    y = _standardized(x, axes=kept, eps=eps, no_scale=True, no_bias=True)
    return _with_statistics(_scaled(y, beta, gamma), x, _other_axes(x.ndim, kept), output_stat)


def _scaled(y: Array, beta: Array, gamma: Array) -> Array:
    y = y if gamma is None else y * gamma
    return y if beta is None else y + beta


@public
def tensor_normalization(
    x: Array,
    axes: Axes,
    beta: Array | None = None,
    gamma: Array | None = None,
    eps: float = 1e-5,
    output_stat: bool = False,
) -> Array:
    """Standardize each place along `axes` by its own statistics, then scale and shift."""
    return _normalized(x, listed(axes), beta, gamma, eps, output_stat)


@public
def layer_normalization(
    x: Array, beta: Array, gamma: Array, batch_axis: Axes = 0, eps: float = 1e-5, output_stat: bool = False
) -> Array:
    """Standardize each sample, then scale and shift."""
    return _normalized(x, listed(batch_axis), beta, gamma, eps, output_stat)


@public
def instance_normalization(
    x: Array,
    beta: Array,
    gamma: Array,
    channel_axis: int = 1,
    batch_axis: Axes = 0,
    eps: float = 1e-5,
    output_stat: bool = False,
) -> Array:
    """Standardize each channel of each sample, then scale and shift."""
    return _normalized(x, [*listed(batch_axis), channel_axis], beta, gamma, eps, output_stat)


@public
def group_normalization(
    x: Array,
    beta: Array,
    gamma: Array,
    num_groups: int,
    channel_axis: int = 1,
    batch_axis: Axes = 0,
    eps: float = 1e-5,
    output_stat: bool = False,
) -> Array:
    """Standardize each sample within groups of channels, then scale and shift."""
    axis = channel_axis % x.ndim
    if x.shape[axis] % num_groups:
        raise ShapeError(f"{x.shape[axis]} channels can't be split into {num_groups} groups.")
    grouped = reshape(x, (*x.shape[:axis], num_groups, -1, *x.shape[axis + 1 :]))
    kept = [*(other + (other > axis) for other in resolve_axes(batch_axis, x.ndim)), axis]
    y = _scaled(reshape(_normalized(grouped, kept, None, None, eps, False), x.shape), beta, gamma)
    return _with_statistics(y, grouped, _other_axes(grouped.ndim, kept), output_stat)


@public
def weight_standardization(w: Array, channel_axis: int = 0, eps: float = 1e-5, output_stat: bool = False) -> Array:
    """Standardize the weights of each output channel."""
    return _normalized(w, [channel_axis], None, None, eps, output_stat)


@function(Op("WeightNormalization", 2))
def weight_normalization(w: Array, g: Array, dim: int = 0, eps: float = 1e-12) -> Array:
    """The weights of each place along `dim`, scaled to the length in `g`."""
    squares = ops.sum(ops.square(w), axis=_other_axes(ops.ndim(w), dim), keepdims=True)
    return w * (ops.reshape(g, ops.shape(squares)) * ops.rsqrt(squares + eps))


@function(Op("SpectralNorm", 2, writes=lambda given: () if given["test"] else (1,)))
def spectral_norm(
    w: Array, u: Array, dim: int = 0, itr: int = 1, eps: float = 1e-12, test: bool = False, output_u: bool = False
) -> Array:
    """`w` over its largest singular value, by power iteration from `u`, which training keeps up to date."""
    if itr < 1:
        raise ValueError(f"spectral_norm needs at least one iteration, not {itr}.")
    left, right = norms.singular_vectors(w, u, dim, itr, eps, eps_under_root=True)
    y = norms.over_singular_value(w, left, right, dim)
    return [y, *[u] * output_u, *[left] * (not test)]
