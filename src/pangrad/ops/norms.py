"""The kinds of normalization that layers use, built on `standardize`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import Axes, resolve_axis
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.expr import Expr
from pangrad.ops.formulas import elementwise
from pangrad.ops.statistics import vector_norm

Optional = BaseTensor | None

# If set, `(x, axes) -> (mean, variance, count)` for a batch of which `x` is only a share.
batch_statistics: ContextVar[Callable[..., tuple[Any, Any, int]] | None] = ContextVar("batch_statistics", default=None)

_over_root = elementwise("rms_norm", lambda x, mean_square, eps, scale: x / expr.sqrt(mean_square + eps) * scale)
_damped = elementwise("local_response_norm", lambda x, energy, k, alpha, beta: x / (k + alpha * energy) ** beta)


def _blend(running: Expr, batch: Expr, kept: Expr, taken: Expr) -> tuple[Expr]:
    return (running * kept + batch * taken,)


def track_statistics(
    running: Sequence[BaseTensor],
    batch: Sequence[BaseTensor],
    rate: float | BaseTensor,
    correction: float,
    steps: Optional = None,
) -> None:
    """Move a running (mean, variance) the fraction `rate` towards a batch's, and add one to `steps`, in one launch."""
    groups: list[Any] = [(running[0], batch[0], 1 - rate, rate), (running[1], batch[1], 1 - rate, rate * correction)]
    if steps is not None:
        groups.append((steps, 1, 1, 1))
    ops.update(_blend, groups)


def _one_more(count: Expr) -> tuple[Expr]:
    return (count + 1,)


def count_batch(steps: BaseTensor) -> None:
    """Add one to a count of batches, for a caller that doesn't pass it to `batch_norm`."""
    ops.update(_one_more, [(steps,)])


def batch_norm(
    x: TensorT,
    running_mean: Optional,
    running_variance: Optional,
    scale: Optional = None,
    shift: Optional = None,
    *,
    training: bool,
    rate: float | None = 0.1,
    eps: float = 1e-5,
    axis: int = 1,
    unbiased_running_variance: bool = True,
    steps: Optional = None,
) -> TensorT:
    """Standardize each channel along `axis`: in `training` by the batch's statistics, else by the running ones.

    Training also updates the running statistics, if given. `rate` is the weight of the new batch, so a framework whose
    momentum weighs the old value passes 1 - momentum. None gives every batch so far, counted by `steps`, equal weight.
    """
    if not training:
        if running_mean is None or running_variance is None:
            raise ShapeError("Batch normalization needs a running mean and variance when it is not training.")
        return ops.rescale(x, running_mean, running_variance, axis=axis, eps=eps, scale=scale, shift=shift)
    rank = x._spec.rank
    axis = resolve_axis(axis, rank)
    others = (*range(axis), *range(axis + 1, rank))
    if (measure := batch_statistics.get()) is None:
        result, mean, variance = ops.standardize(x, others, eps=eps, scale=scale, shift=shift, features=(axis,))
        count = x._spec.size and x._spec.size // mean._spec.size
    else:
        mean, variance, count = measure(x, others)
        result = ops.rescale(x, mean, variance, axis=axis, eps=eps, scale=scale, shift=shift)
    if running_mean is not None and running_variance is not None and count:
        correction = count / (count - 1) if unbiased_running_variance and count > 1 else 1.0
        weight = _equal_share(steps, mean) if rate is None else float(rate)
        track_statistics((running_mean, running_variance), (mean, variance), weight, correction, steps)
    elif running_mean is not None and steps is not None:  # an empty batch counts too
        count_batch(steps)
    return result


def _equal_share(steps: Optional, like: BaseTensor) -> BaseTensor:
    if steps is None:
        raise ValueError("A cumulative average of batch statistics needs `steps`, the count of batches.")
    return 1 / (ops.astype(steps, ops.dtype(like)) + 1)


def instance_norm(
    x: TensorT,
    scale: Optional = None,
    shift: Optional = None,
    *,
    eps: float = 1e-5,
    running: Sequence[BaseTensor] | None = None,
    rate: float = 0.1,
) -> TensorT:
    """Standardize each channel of each sample of (batch, channels, *space). `running` follows their mean statistics."""
    space = tuple(range(2, ops.ndim(x)))
    result, mean, variance = ops.standardize(x, space, eps=eps, scale=scale, shift=shift, features=(1,))
    if running is not None and ops.size(x):
        count = ops.size(x) // ops.size(mean)
        batch = ops.mean(mean, axis=0), ops.mean(variance, axis=0)
        track_statistics(running, batch, float(rate), count / max(count - 1, 1))
    return result


def group_norm(
    x: TensorT, groups: int, scale: Optional = None, shift: Optional = None, *, eps: float = 1e-5
) -> TensorT:
    """Standardize each group of channels of each sample of (batch, channels, *space)."""
    shape = ops.shape(x)
    if len(shape) < 2 or shape[1] % groups:
        raise ShapeError(f"Group normalization expects (batch, channels, ...) in {groups} equal groups, not {shape}.")
    for parameter in (scale, shift):
        if parameter is not None and ops.shape(parameter) != shape[1:2]:
            raise ShapeError(f"Group normalization with parameters {ops.shape(parameter)} can't take shape {shape}.")
    split = (groups, shape[1] // groups)
    scale, shift = (None if parameter is None else ops.reshape(parameter, split) for parameter in (scale, shift))
    grouped = ops.reshape(x, (shape[0], *split, *shape[2:]))
    within = tuple(range(2, len(shape) + 1))
    return ops.reshape(ops.standardize(grouped, within, eps=eps, scale=scale, shift=shift, features=(1, 2))[0], shape)


def rms_norm(x: TensorT, axes: Axes, scale: Optional = None, *, eps: float) -> TensorT:
    """Divide by the root mean square over `axes`."""
    wide = ops.widened(x)
    mean_square = ops.mean(ops.square(wide), axis=axes, keepdims=True)
    return ops.astype(_over_root(wide, mean_square, eps, 1 if scale is None else scale), ops.dtype(x), copy=False)


def local_response_norm(x: TensorT, size: int, *, alpha: float, beta: float, k: float) -> TensorT:
    """x / (k + alpha * the mean square over `size` neighbouring channels) ** beta, for (batch, channels, *space)."""
    if ops.ndim(x) < 3:
        raise ShapeError(f"Local response normalization expects (batch, channels, *space), not {ops.shape(x)}.")
    if not ops.size(x):
        return x
    if (wide := ops.widened(x)) is not x:
        return ops.astype(local_response_norm(wide, size, alpha=alpha, beta=beta, k=k), ops.dtype(x))
    planes = ops.expand_dims(ops.flatten(ops.square(x), 2), 1)
    energy = ops.avg_pool(planes, (size, 1), stride=1, padding=((size // 2, (size - 1) // 2), (0, 0)))
    return _damped(x, ops.reshape(energy, ops.shape(x)), k, alpha, beta)


def p_norm(x: TensorT, p: float, axis: Axes, *, keepdims: bool = False) -> TensorT:
    """The p-norm of vectors, whose gradient at the zero vector is zero."""
    floats = x if dtypes.KINDS[ops.dtype(x)] >= dtypes.FLOATING else ops.astype(x, dtypes.default_float())
    return vector_norm(floats, axis=axis, keepdims=keepdims, ord=p)


root = elementwise("root", lambda x, p: expr.where(expr.equal(x, 0), 0, expr.where(expr.equal(x, 0), 1, x) ** (1 / p)))


def norm_except(weight: TensorT, axis: int | None) -> TensorT:
    """The Euclidean norm of each slice along `axis`, shaped to broadcast against `weight`; for None, of the whole."""
    if axis is None:
        return p_norm(weight, 2, None)
    rank = ops.ndim(weight)
    return p_norm(weight, 2, tuple(other for other in range(rank) if other != axis % rank), keepdims=True)


def weight_norm(direction: TensorT, length: BaseTensor, axis: int | None) -> TensorT:
    """`direction`, with each slice along `axis` scaled to its `length`."""
    return direction * (length / norm_except(direction, axis))


def unit(vector: TensorT, eps: float) -> TensorT:
    return vector / ops.clip(p_norm(vector, 2, None), min=eps)


def spectral_norm(
    weight: TensorT, left: BaseTensor, right: BaseTensor, *, axis: int = 0, iterations: int = 1, eps: float = 1e-12
) -> TensorT:
    """`weight` over its largest singular value, as a matrix with the rows on `axis`.

    The value is estimated from the singular vectors `left` and `right`, which each iteration improves in place.
    """
    if iterations:
        new_left, new_right = singular_vectors(weight, left, axis, iterations, eps)
        with ops.no_grad():
            ops.write(left, new_left)
            ops.write(right, new_right)
    # Copies, because a second call before the backward pass, as in a GAN, overwrites the vectors.
    return over_singular_value(weight, ops.copy(left), ops.copy(right), axis)


def singular_vectors(
    weight: BaseTensor, left: BaseTensor, axis: int, iterations: int, eps: float, *, eps_under_root: bool = False
) -> tuple[Any, Any]:
    """Estimates of the first left and right ones, by at least one power iteration from `left`, with no gradient."""

    def scaled(vector: Any) -> Any:
        return vector * ops.rsqrt(ops.sum(ops.square(vector)) + eps) if eps_under_root else unit(vector, eps)

    with ops.no_grad():
        matrix = _as_matrix(weight, axis)
        for _ in range(iterations):
            right = scaled(left @ matrix)
            left = scaled(matrix @ right)
    return left, right


def over_singular_value(weight: TensorT, left: BaseTensor, right: BaseTensor, axis: int) -> TensorT:
    return weight / (left @ (_as_matrix(weight, axis) @ right))


def _as_matrix(weight: BaseTensor, axis: int) -> BaseTensor:
    return ops.reshape(ops.moveaxis(weight, axis, 0), (ops.shape(weight)[axis], -1))
