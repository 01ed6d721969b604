"""Operator classes that have no attributes: each is built empty, and then called as its function is."""

from __future__ import annotations

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.mindspore._arguments import Sizes
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.ops import (
    _arrays,
    _composite,
    _math,
    _neural,
    _pointwise,
    _scattering,
)
from pangrad.dialects.mindspore.ops._primitive import Builtin


class Abs(Builtin):
    """The magnitude of each element."""

    __call__ = staticmethod(_pointwise.abs)


class ACos(Builtin):
    """The arc cosine of each element."""

    __call__ = staticmethod(_pointwise.acos)


class Add(Builtin):
    """The sum of each pair of elements."""

    __call__ = staticmethod(_math.add)


class AddN(Builtin):
    """The sum of several tensors of one shape."""

    __call__ = staticmethod(_math.addn)


class Asin(Builtin):
    """The arc sine of each element."""

    __call__ = staticmethod(_pointwise.asin)


class Assign(Builtin):
    """Write a value into a parameter."""

    __call__ = staticmethod(_arrays.assign)


class AssignAdd(Builtin):
    """Add to a parameter, in place."""

    __call__ = staticmethod(_arrays.assign_add)


class AssignSub(Builtin):
    """Subtract from a parameter, in place."""

    __call__ = staticmethod(_arrays.assign_sub)


class Atan(Builtin):
    """The arc tangent of each element."""

    __call__ = staticmethod(_pointwise.atan)


class Atan2(Builtin):
    """The angle of each point whose y is in `input` and whose x is in `other`."""

    __call__ = staticmethod(_pointwise.atan2)


class Ceil(Builtin):
    """Each element, rounded up."""

    __call__ = staticmethod(_pointwise.ceil)


class Cos(Builtin):
    """The cosine of each element."""

    __call__ = staticmethod(_pointwise.cos)


class Cosh(Builtin):
    """The hyperbolic cosine of each element."""

    __call__ = staticmethod(_pointwise.cosh)


class Depend(Builtin):
    """`value`, once `expr` has been computed. Ops run in the order written, so it has been."""

    __call__ = staticmethod(_composite.depend)


class Diag(Builtin):
    """A tensor of twice the rank, with the input on its diagonal."""

    __call__ = staticmethod(_arrays.diag)


class Div(Builtin):
    """The exact quotients."""

    __call__ = staticmethod(_math.div)


class DType(Builtin):
    """The type of the elements."""

    __call__ = staticmethod(_arrays.dtype)


class Equal(Builtin):
    """Whether the elements are equal."""

    __call__ = staticmethod(_pointwise.equal)


class Erf(Builtin):
    """The error function of each element."""

    __call__ = staticmethod(_pointwise.erf)


class Erfc(Builtin):
    """One less the error function, exact even where that is tiny."""

    __call__ = staticmethod(_pointwise.erfc)


class Exp(Builtin):
    """`e` to the power of each element."""

    __call__ = staticmethod(_pointwise.exp)


class ExpandDims(Builtin):
    """The tensor with a new axis of size 1."""

    __call__ = staticmethod(_arrays.expand_dims)


class Expm1(Builtin):
    """`exp(input) - 1`, exact even near zero."""

    __call__ = staticmethod(_pointwise.expm1)


class Eye(Builtin):
    """A matrix with ones on its diagonal."""

    __call__ = staticmethod(_arrays.eye)


class Flatten(Builtin):
    """The tensor with the axes from `start_dim` to `end_dim` merged. By default the batch axis stays."""

    __call__ = staticmethod(_arrays.flatten)


class Floor(Builtin):
    """Each element, rounded down."""

    __call__ = staticmethod(_pointwise.floor)


class FloorDiv(Builtin):
    """The quotients, rounded down."""

    __call__ = staticmethod(_pointwise.floor_divide)


class FloorMod(Builtin):
    """The remainders, with the sign of `other`."""

    __call__ = staticmethod(_pointwise.floor_mod)


class GatherD(Builtin):
    """For each place of `index`, the element that it names along `dim`."""

    __call__ = staticmethod(_arrays.gather_elements)


class GatherNd(Builtin):
    """The slices whose leading coordinates lie along the last axis of `indices`."""

    __call__ = staticmethod(_arrays.gather_nd)


class Greater(Builtin):
    """Whether `input > other`, for each element."""

    __call__ = staticmethod(_pointwise.greater)


class GreaterEqual(Builtin):
    """Whether `input >= other`, for each element."""

    __call__ = staticmethod(_pointwise.greater_equal)


class HSigmoid(Builtin):
    """`input / 6 + 1 / 2`, kept between 0 and 1."""

    __call__ = staticmethod(_neural.hardsigmoid)


class HSwish(Builtin):
    """`input * hardsigmoid(input)`."""

    __call__ = staticmethod(_neural.hardswish)


class Identity(Builtin):
    """A copy."""

    __call__ = staticmethod(_composite.identity)


class IsFinite(Builtin):
    """Whether each element is neither infinite nor NaN."""

    __call__ = staticmethod(_pointwise.isfinite)


class IsInf(Builtin):
    """Whether each element is infinite."""

    __call__ = staticmethod(_pointwise.isinf)


class IsNan(Builtin):
    """Whether each element is NaN."""

    __call__ = staticmethod(_pointwise.isnan)


class Less(Builtin):
    """Whether `input < other`, for each element."""

    __call__ = staticmethod(_pointwise.less)


class LessEqual(Builtin):
    """Whether `input <= other`, for each element."""

    __call__ = staticmethod(_pointwise.less_equal)


class Log(Builtin):
    """The natural logarithm of each element."""

    __call__ = staticmethod(_pointwise.log)


class Log1p(Builtin):
    """`log(1 + input)`, exact even near zero."""

    __call__ = staticmethod(_pointwise.log1p)


class LogicalAnd(Builtin):
    """Whether both elements are true."""

    __call__ = staticmethod(_pointwise.logical_and)


class LogicalNot(Builtin):
    """Whether each element is zero."""

    __call__ = staticmethod(_pointwise.logical_not)


class LogicalOr(Builtin):
    """Whether either element is true."""

    __call__ = staticmethod(_pointwise.logical_or)


class MaskedFill(Builtin):
    """The tensor with `value` wherever the mask is true."""

    __call__ = staticmethod(_arrays.masked_fill)


class MaskedSelect(Builtin):
    """A vector of the elements where the mask is true."""

    __call__ = staticmethod(_arrays.masked_select)


class Maximum(Builtin):
    """The larger of each pair of elements."""

    __call__ = staticmethod(_pointwise.maximum)


class Minimum(Builtin):
    """The smaller of each pair of elements."""

    __call__ = staticmethod(_pointwise.minimum)


class Mish(Builtin):
    """`x * tanh(softplus(x))`."""

    __call__ = staticmethod(_neural.mish)


class Mod(Builtin):
    """The remainders, with the sign of `input`."""

    __call__ = staticmethod(_pointwise.fmod)


class Mul(Builtin):
    """The product of each pair of elements."""

    __call__ = staticmethod(_pointwise.multiply)


class Neg(Builtin):
    """Each element with its sign turned."""

    __call__ = staticmethod(_pointwise.negative)


class NonZero(Builtin):
    """The coordinates of the elements that are not zero: a row for each, or a vector for each axis."""

    __call__ = staticmethod(_arrays.nonzero)


class NotEqual(Builtin):
    """Whether the elements differ."""

    __call__ = staticmethod(_pointwise.not_equal)


class Ones(Builtin):
    """A tensor of ones, float32 by default."""

    __call__ = staticmethod(_arrays.ones)


class OnesLike(Builtin):
    """Ones in the shape and type of `input`."""

    __call__ = staticmethod(_arrays.ones_like)


class Partial(Builtin):
    """A function with its first arguments filled in."""

    __call__ = staticmethod(_composite.partial)


class Pow(Builtin):
    """Each element to the power of `exponent`."""

    __call__ = staticmethod(_math.pow)


class PReLU(Builtin):
    """Negative elements are multiplied by the weight of their channel."""

    __call__ = staticmethod(_neural.prelu)


class Print(Builtin):
    """Print tensors and other values."""

    __call__ = staticmethod(_composite.print_)


class Rank(Builtin):
    """The number of axes."""

    __call__ = staticmethod(_arrays.rank)


class Reciprocal(Builtin):
    """One over each element."""

    __call__ = staticmethod(_pointwise.reciprocal)


class ReLU(Builtin):
    """Each element, or 0 if it is negative."""

    __call__ = staticmethod(_neural.relu)


class ReLU6(Builtin):
    """Each element, kept between 0 and 6."""

    __call__ = staticmethod(_neural.relu6)


class Reshape(Builtin):
    """The same elements in another shape, of which one size may be -1."""

    __call__ = staticmethod(_arrays.reshape)


class Round(Builtin):
    """Each element, rounded to so many `decimals`. Halves go to the even side."""

    __call__ = staticmethod(_math.round)


class Rsqrt(Builtin):
    """One over the square root of each element."""

    __call__ = staticmethod(_pointwise.rsqrt)


class ScalarToArray(Builtin):
    """A number as a float32 tensor with no axes."""

    __call__ = staticmethod(_arrays.scalar_to_array)


class ScalarToTensor(Builtin):
    """A number as a tensor with no axes."""

    __call__ = staticmethod(_arrays.scalar_to_tensor)


class ScatterNd(Builtin):
    """Zeros, with `updates` added at the coordinates in `indices`."""

    __call__ = staticmethod(_scattering.scatter_nd)


class Select(Builtin):
    """`input` where the condition holds, and `other` elsewhere."""

    __call__ = staticmethod(_arrays.where)


class SeLU(Builtin):
    """An exponential linear unit, scaled so that activations keep their mean and variance."""

    __call__ = staticmethod(_neural.selu)


class Shape(Builtin):
    """The size of each axis."""

    __call__ = staticmethod(_arrays.shape)


class Sigmoid(Builtin):
    """`1 / (1 + exp(-input))`."""

    __call__ = staticmethod(_pointwise.sigmoid)


class Sign(Builtin):
    """-1, 0 or 1, as each element is negative, zero or positive."""

    __call__ = staticmethod(_pointwise.sign)


class Sin(Builtin):
    """The sine of each element."""

    __call__ = staticmethod(_pointwise.sin)


class Sinh(Builtin):
    """The hyperbolic sine of each element."""

    __call__ = staticmethod(_pointwise.sinh)


class Size(Builtin):
    """The number of elements."""

    __call__ = staticmethod(_arrays.size)


class Slice(Builtin):
    """The block of this `size` that starts at `begin`. A size of -1 reaches to the end."""

    __call__ = staticmethod(_arrays.slice)


class Softplus(Builtin):
    """`log(1 + exp(beta * input)) / beta`, taken as linear beyond `threshold`."""

    __call__ = staticmethod(_neural.softplus)


class Softsign(Builtin):
    """`x / (1 + abs(x))`."""

    __call__ = staticmethod(_neural.softsign)


class Sqrt(Builtin):
    """The square root of each element."""

    __call__ = staticmethod(_pointwise.sqrt)


class Square(Builtin):
    """Each element times itself."""

    __call__ = staticmethod(_pointwise.square)


class StopGradient(Builtin):
    """The same values, through which no gradient passes."""

    __call__ = staticmethod(_composite.stop_gradient)


class Sub(Builtin):
    """The difference of each pair of elements."""

    __call__ = staticmethod(_math.sub)


class Tan(Builtin):
    """The tangent of each element."""

    __call__ = staticmethod(_pointwise.tan)


class Tanh(Builtin):
    """The hyperbolic tangent of each element."""

    __call__ = staticmethod(_pointwise.tanh)


class TensorScatterAdd(Builtin):
    """A copy with `updates` added at the coordinates in `indices`."""

    __call__ = staticmethod(_scattering.tensor_scatter_add)


class TensorScatterUpdate(Builtin):
    """A copy with `updates` written at the coordinates in `indices`."""

    __call__ = staticmethod(_scattering.tensor_scatter_update)


class Tile(Builtin):
    """The whole tensor, repeated so many times along each axis."""

    __call__ = staticmethod(_arrays.tile)


class Transpose(Builtin):
    """The tensor with its axes in the order `dims`."""

    __call__ = staticmethod(_arrays.transpose)


class TupleToArray(Builtin):
    """A tuple of numbers as an int32 or float32 vector."""

    __call__ = staticmethod(_arrays.tuple_to_array)


class Unique(Builtin):
    """The distinct values in the order in which they first occur, and each element's place among them."""

    __call__ = staticmethod(_arrays.unique)


class UnsortedSegmentSum(Builtin):
    """The sum of the rows of each id. Rows with a negative id are left out."""

    __call__ = staticmethod(_arrays.unsorted_segment_sum)


class Zeros(Builtin):
    """A tensor of zeros, float32 by default."""

    __call__ = staticmethod(_arrays.zeros)


class ZerosLike(Builtin):
    """Zeros in the shape and type of `input`."""

    __call__ = staticmethod(_arrays.zeros_like)


class Cast(Builtin):
    """The values as another type."""

    def __call__(self, input_x: Operand, dtype: DTypeLike) -> Tensor:
        return _arrays.cast(input_x, dtype)


class Fill(Builtin):
    """A tensor of one value, of the given type."""

    def __call__(self, dtype: DTypeLike, dims: Sizes, x: Operand) -> Tensor:
        return _arrays.fill(dtype, dims, x)


class LinSpace(Builtin):
    """So many evenly spaced numbers from `start` to `stop`, both included."""

    def __call__(self, start: Operand, stop: Operand, num: int) -> Tensor:
        return _arrays.linspace(start, stop, num)


class RealDiv(Builtin):
    """The quotients. Those of integers are rounded towards zero."""

    def __call__(self, x: Operand, y: Operand) -> Tensor:
        integers = all(dtypes.is_integer(ops.dtype(as_tensor(part))) for part in (x, y))
        return _math.div(x, y, rounding_mode="trunc" if integers else None)


class GeLU(Builtin):
    """Each element times the normal distribution's share below it, in the tanh form."""

    def __call__(self, input: Tensor) -> Tensor:
        return _neural.gelu(input, "tanh")


class L2Loss(Builtin):
    """Half the sum of the squares."""

    def __call__(self, input_x: Tensor) -> Tensor:
        return ops.sum(input_x * input_x) / 2


class SoftmaxCrossEntropyWithLogits(Builtin):
    """The loss of each row of scores against probabilities, and its gradient."""

    def __call__(self, logits: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        return _neural.softmax_cross_entropy(logits, labels, False, "none"), ops.softmax(logits) - labels


class SigmoidCrossEntropyWithLogits(Builtin):
    """The loss of each raw score against a yes-or-no label."""

    def __call__(self, logits: Tensor, label: Tensor) -> Tensor:
        return ops.binary_cross_entropy_with_logits(logits, label)


class TensorAdd(Add):
    """MindSpore 1's name for `Add`."""


class Gelu(GeLU):
    """MindSpore 1's name for `GeLU`."""
