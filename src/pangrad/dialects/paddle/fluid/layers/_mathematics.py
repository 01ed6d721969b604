"""Arithmetic, comparisons, activations and reductions."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad import ops
from pangrad.dialects.paddle import _elementwise, _reductions, linalg
from pangrad.dialects.paddle._arguments import Ints, Operand
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.fluid.layers._declaring import operation
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.static import _layer_operators as layers
from pangrad.dialects.paddle.static import _tensor_operators as tensors
from pangrad.ops.composites import lengths
from pangrad.ops.signatures import DTypeLike


def _unary(name: str, function: Callable[[Tensor], Tensor], what: str) -> Callable[..., Tensor]:
    @operation(name=name, doc=f"{what} of each element.")
    def unary(x: Tensor) -> Tensor:
        return function(x)

    return unary


abs = _unary("abs", ops.abs, "The magnitude")
acos = _unary("acos", ops.acos, "The inverse cosine")
asin = _unary("asin", ops.asin, "The inverse sine")
atan = _unary("atan", ops.atan, "The inverse tangent")
ceil = _unary("ceil", ops.ceil, "The ceiling")
cos = _unary("cos", ops.cos, "The cosine")
erf = _unary("erf", ops.erf, "The error function")
exp = _unary("exp", ops.exp, "The exponential")
floor = _unary("floor", ops.floor, "The floor")
log = _unary("log", ops.log, "The natural logarithm")
logical_not = _unary("logical_not", ops.logical_not, "The negation")
logsigmoid = _unary("logsigmoid", F.log_sigmoid, "The logarithm of the sigmoid")
reciprocal = _unary("reciprocal", ops.reciprocal, "The reciprocal")
relu = _unary("relu", ops.relu, "The positive part")
round = _unary("round", _elementwise.round, "The nearest integer")
rsqrt = _unary("rsqrt", ops.rsqrt, "One over the square root")
sigmoid = _unary("sigmoid", ops.sigmoid, "The logistic function")
sign = _unary("sign", ops.sign, "The sign")
sin = _unary("sin", ops.sin, "The sine")
softplus = _unary("softplus", F.softplus, "`log(1 + exp(x))`")
softsign = _unary("softsign", F.softsign, "`x / (1 + |x|)`")
sqrt = _unary("sqrt", ops.sqrt, "The square root")
square = _unary("square", ops.square, "The square")
tanh = _unary("tanh", ops.tanh, "The hyperbolic tangent")
tanh_shrink = _unary("tanh_shrink", F.tanhshrink, "`x - tanh(x)`")


def _pairwise(name: str, function: Callable[[Tensor, Tensor], Tensor], what: str) -> Callable[..., Tensor]:
    @operation(name=name, doc=f"{what}. With an `axis`, the axes of `y` start there among those of `x`.")
    def elementwise(x: Tensor, y: Tensor, axis: int = -1, act: str | None = None) -> Tensor:
        return layers.activated(function(*tensors.aligned(x, y, axis)), act)

    return elementwise


elementwise_add = _pairwise("elementwise_add", ops.add, "Sums")
elementwise_sub = _pairwise("elementwise_sub", ops.subtract, "Differences")
elementwise_mul = _pairwise("elementwise_mul", ops.multiply, "Products")
elementwise_div = _pairwise("elementwise_div", tensors.quotient, "Quotients")
elementwise_max = _pairwise("elementwise_max", ops.maximum, "The larger of each pair")
elementwise_min = _pairwise("elementwise_min", ops.minimum, "The smaller of each pair")
elementwise_pow = _pairwise("elementwise_pow", ops.pow, "Powers")
elementwise_mod = _pairwise("elementwise_mod", ops.fmod, "Remainders, with the sign of `x`")
elementwise_floordiv = _pairwise("elementwise_floordiv", tensors.quotient, "Quotients of integers, toward zero")


def _predicate(name: str, function: Callable[[Tensor, Tensor], Tensor], what: str) -> Callable[..., Tensor]:
    @operation(
        name=name, doc=f"Where {what}. `cond=` or `out=` names a variable to assign it to.", hints=("force_cpu",)
    )
    def predicate(x: Tensor, y: Tensor, force_cpu: bool | None = None) -> Tensor:
        return function(x, y)

    return predicate


equal = _predicate("equal", ops.equal, "`x == y`")
not_equal = _predicate("not_equal", ops.not_equal, "`x != y`")
less_than = _predicate("less_than", ops.less, "`x < y`")
less_equal = _predicate("less_equal", ops.less_equal, "`x <= y`")
greater_than = _predicate("greater_than", ops.greater, "`x > y`")
greater_equal = _predicate("greater_equal", ops.greater_equal, "`x >= y`")
logical_and = _predicate("logical_and", ops.logical_and, "both hold")
logical_or = _predicate("logical_or", ops.logical_or, "either holds")
logical_xor = _predicate("logical_xor", ops.logical_xor, "just one holds")


def _reduction(name: str, function: Callable[..., Tensor], what: str) -> Callable[..., Tensor]:
    @operation(name=name, doc=f"{what} along `dim`, or of all elements.")
    def reduction(input: Tensor, dim: Ints | None = None, keep_dim: bool = False) -> Tensor:
        return ops.astype(function(input, dim, keepdim=keep_dim), ops.dtype(input), copy=False)

    return reduction


reduce_sum = _reduction("reduce_sum", _reductions.sum, "The sum")
reduce_mean = _reduction("reduce_mean", _reductions.mean, "The mean")
reduce_max = _reduction("reduce_max", _reductions.max, "The largest")
reduce_min = _reduction("reduce_min", _reductions.min, "The smallest")
reduce_prod = _reduction("reduce_prod", _reductions.prod, "The product")
reduce_all = _reduction("reduce_all", _reductions.all, "The conjunction")
reduce_any = _reduction("reduce_any", _reductions.any, "The disjunction")


@operation
def mean(x: Tensor) -> Tensor:
    """The mean of all elements."""
    return ops.mean(x)


@operation
def sums(input: Sequence[Tensor]) -> Tensor:
    """The sum of several tensors."""
    return _elementwise.add_n(input)


@operation
def sum(x: Tensor | Sequence[Tensor]) -> Tensor:
    """The sum of several tensors. For that of a tensor's elements, see `reduce_sum`."""
    return _elementwise.add_n(x)


@operation
def isfinite(x: Tensor) -> Tensor:
    """Whether all elements are finite."""
    return ops.all(ops.isfinite(x))


@operation
def has_inf(x: Tensor) -> Tensor:
    """Whether any element is infinite."""
    return ops.any(ops.isinf(x))


@operation
def has_nan(x: Tensor) -> Tensor:
    """Whether any element is NaN."""
    return ops.any(ops.isnan(x))


@operation
def cumsum(x: Tensor, axis: int | None = None, exclusive: bool | None = None, reverse: bool | None = None) -> Tensor:
    """Running sums, by default along the last axis. `exclusive` leaves each element out of its own."""
    return tensors.running_sum(x, -1 if axis is None else axis, exclusive=bool(exclusive), reverse=bool(reverse))


@operation
def scale(
    x: Tensor, scale: Operand = 1.0, bias: float = 0.0, bias_after_scale: bool = True, act: str | None = None
) -> Tensor:
    """`x * scale + bias`, or with the bias added first."""
    return layers.activated(_elementwise.scale(x, scale, bias, bias_after_scale), act)


@operation
def pow(x: Tensor, factor: Operand = 1.0) -> Tensor:
    """Each element to the power `factor`."""
    return ops.pow(x, factor)


@operation
def clip(x: Tensor, min: float, max: float) -> Tensor:
    """Each element, kept between `min` and `max`."""
    return _elementwise.clip(x, min, max)


@operation
def clip_by_norm(x: Tensor, max_norm: float) -> Tensor:
    """Scaled down, if need be, to a Euclidean norm of `max_norm`."""
    return lengths.clipped_to_length(x, max_norm)


@operation
def l2_normalize(x: Tensor, axis: int, epsilon: float = 1e-12) -> Tensor:
    """The vectors along `axis`, scaled to length 1."""
    return layers.unit_length(x, axis=axis if x.ndim > 1 else 0, epsilon=epsilon)


@operation
def matmul(x: Tensor, y: Tensor, transpose_x: bool = False, transpose_y: bool = False, alpha: float = 1.0) -> Tensor:
    """`alpha` times the matrix product."""
    product = linalg.matmul(x, y, transpose_x, transpose_y)
    return product if alpha == 1 else product * alpha


@operation
def mul(x: Tensor, y: Tensor, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> Tensor:
    """The product of `x` and `y` as matrices, each cut in two after that many axes."""
    return tensors.flat_product(x, y, x_num_col_dims=x_num_col_dims, y_num_col_dims=y_num_col_dims)


@operation
def cos_sim(X: Tensor, Y: Tensor) -> Tensor:
    """The cosine between each two rows, as a column. `Y` may have one row for all."""
    return layers.cos_sim(X, Y)


@operation(hints=("use_cudnn",))
def softmax(input: Tensor, use_cudnn: bool = False, *, axis: int = -1) -> Tensor:
    """Probabilities from logits."""
    return F.softmax(input, axis)


@operation
def log_softmax(input: Tensor, axis: int | None = None, dtype: DTypeLike = None) -> Tensor:
    """The logarithm of `softmax`."""
    return F.log_softmax(input, -1 if axis is None else axis, dtype)


@operation
def leaky_relu(x: Tensor, alpha: float = 0.02) -> Tensor:
    """`relu` with the slope `alpha` below zero."""
    return F.leaky_relu(x, alpha)


@operation
def relu6(x: Tensor, threshold: float = 6.0) -> Tensor:
    """`relu` up to `threshold`."""
    return ops.clip(x, 0.0, threshold)


@operation
def brelu(x: Tensor, t_min: float = 0.0, t_max: float = 24.0) -> Tensor:
    """Each element, kept between `t_min` and `t_max`."""
    return F.hardtanh(x, t_min, t_max)


@operation
def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """`alpha * (exp(x) - 1)` below zero."""
    return F.elu(x, alpha)


@operation
def selu(x: Tensor, scale: float | None = None, alpha: float | None = None) -> Tensor:
    """`scale` times `elu`, by default with the constants that keep a signal standardized."""
    return F.selu(x, scale or layers.SELU_SCALE, layers.SELU_ALPHA if alpha is None else alpha)


@operation
def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    """`x` times the normal distribution's function at `x`."""
    return F.gelu(x, approximate)


@operation
def swish(x: Tensor, beta: float = 1.0) -> Tensor:
    """`x * sigmoid(beta * x)`."""
    return x * ops.sigmoid(x * beta)


@operation
def mish(x: Tensor, threshold: float = 20) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return x * ops.tanh(F.softplus(x, 1, threshold))


@operation
def hard_sigmoid(x: Tensor, slope: float = 0.2, offset: float = 0.5) -> Tensor:
    """A line, kept between 0 and 1."""
    return F.hardsigmoid(x, slope, offset)


@operation
def hard_swish(x: Tensor, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0) -> Tensor:
    """`x * clip(x + offset, 0, threshold) / scale`."""
    return layers.hard_swish(x, threshold=threshold, scale=scale, offset=offset)


@operation
def hard_shrink(x: Tensor, threshold: float | None = None) -> Tensor:
    """Zero within `threshold` of zero, by default 0.5."""
    return F.hardshrink(x, 0.5 if threshold is None else threshold)


@operation
def softshrink(x: Tensor, alpha: float | None = None) -> Tensor:
    """Each element, moved toward zero by `alpha`, by default 0.5."""
    return F.softshrink(x, 0.5 if alpha is None else alpha)


@operation
def thresholded_relu(x: Tensor, threshold: float | None = None) -> Tensor:
    """Zero up to `threshold`, by default 1."""
    return F.thresholded_relu(x, 1.0 if threshold is None else threshold)


@operation
def soft_relu(x: Tensor, threshold: float = 40.0) -> Tensor:
    """`softplus` of what is kept within `threshold` of zero."""
    return F.softplus(ops.clip(x, -threshold, threshold))


@operation
def stanh(x: Tensor, scale_a: float = 0.67, scale_b: float = 1.7159) -> Tensor:
    """`scale_b * tanh(scale_a * x)`."""
    return _elementwise.stanh(x, scale_a, scale_b)


@operation
def maxout(x: Tensor, groups: int, *, axis: int = 1) -> Tensor:
    """The largest of each run of `groups` channels."""
    return F.maxout(x, groups, axis)
