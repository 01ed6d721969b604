"""The rarer operator classes that have no attributes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad import ops
from pangrad.dialects.mindspore._arguments import Sizes, sizes
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore.ops import (
    _arrays,
    _linear_algebra,
    _math,
    _pointwise,
    _rearranging,
    _scattering,
    _special,
    _statistics,
    _vision,
)
from pangrad.dialects.mindspore.ops._primitive import Builtin
from pangrad.ops import complexes, special, statistics
from pangrad.ops.composites import (
    guarded,
    pictures,
    selecting,
)


class BesselI0(Builtin):
    """The operator of `bessel_i0`."""

    __call__ = staticmethod(_special.bessel_i0)


class BesselI0e(Builtin):
    """The operator of `bessel_i0e`."""

    __call__ = staticmethod(_special.bessel_i0e)


class BesselI1(Builtin):
    """The operator of `bessel_i1`."""

    __call__ = staticmethod(_special.bessel_i1)


class BesselI1e(Builtin):
    """The operator of `bessel_i1e`."""

    __call__ = staticmethod(_special.bessel_i1e)


class BesselJ0(Builtin):
    """The operator of `bessel_j0`."""

    __call__ = staticmethod(_special.bessel_j0)


class BesselJ1(Builtin):
    """The operator of `bessel_j1`."""

    __call__ = staticmethod(_special.bessel_j1)


class BesselK0(Builtin):
    """The operator of `bessel_k0`."""

    __call__ = staticmethod(_special.bessel_k0)


class BesselK0e(Builtin):
    """The operator of `bessel_k0e`."""

    __call__ = staticmethod(_special.bessel_k0e)


class BesselK1(Builtin):
    """The operator of `bessel_k1`."""

    __call__ = staticmethod(_special.bessel_k1)


class BesselK1e(Builtin):
    """The operator of `bessel_k1e`."""

    __call__ = staticmethod(_special.bessel_k1e)


class BesselY0(Builtin):
    """The operator of `bessel_y0`."""

    __call__ = staticmethod(_special.bessel_y0)


class BesselY1(Builtin):
    """The operator of `bessel_y1`."""

    __call__ = staticmethod(_special.bessel_y1)


class TensorScatterDiv(Builtin):
    """The operator of `tensor_scatter_div`."""

    __call__ = staticmethod(_scattering.tensor_scatter_div)


class TensorScatterMax(Builtin):
    """The operator of `tensor_scatter_max`."""

    __call__ = staticmethod(_scattering.tensor_scatter_max)


class TensorScatterMin(Builtin):
    """The operator of `tensor_scatter_min`."""

    __call__ = staticmethod(_scattering.tensor_scatter_min)


class TensorScatterMul(Builtin):
    """The operator of `tensor_scatter_mul`."""

    __call__ = staticmethod(_scattering.tensor_scatter_mul)


class TensorScatterSub(Builtin):
    """The operator of `tensor_scatter_sub`."""

    __call__ = staticmethod(_scattering.tensor_scatter_sub)


class Addcdiv(Builtin):
    """The operator of `addcdiv`."""

    __call__ = staticmethod(_special.addcdiv)


class Addcmul(Builtin):
    """The operator of `addcmul`."""

    __call__ = staticmethod(_special.addcmul)


class BitwiseAnd(Builtin):
    """The operator of `bitwise_and`."""

    __call__ = staticmethod(_pointwise.bitwise_and)


class BitwiseOr(Builtin):
    """The operator of `bitwise_or`."""

    __call__ = staticmethod(_pointwise.bitwise_or)


class BitwiseXor(Builtin):
    """The operator of `bitwise_xor`."""

    __call__ = staticmethod(_pointwise.bitwise_xor)


class CheckValid(Builtin):
    """The operator of `check_valid`."""

    __call__ = staticmethod(_vision.check_valid)


class ComplexAbs(Builtin):
    """The operator of `abs`."""

    __call__ = staticmethod(_pointwise.abs)


class Digamma(Builtin):
    """The operator of `digamma`."""

    __call__ = staticmethod(_pointwise.digamma)


class Eps(Builtin):
    """The operator of `eps`."""

    __call__ = staticmethod(_special.eps)


class Fmax(Builtin):
    """The operator of `fmax`."""

    __call__ = staticmethod(_special.fmax)


class Fmin(Builtin):
    """The operator of `fmin`."""

    __call__ = staticmethod(_special.fmin)


class Ger(Builtin):
    """The operator of `outer`."""

    __call__ = staticmethod(_math.outer)


class Heaviside(Builtin):
    """The operator of `heaviside`."""

    __call__ = staticmethod(_special.heaviside)


class Hypot(Builtin):
    """The operator of `hypot`."""

    __call__ = staticmethod(_pointwise.hypot)


class Igamma(Builtin):
    """The operator of `igamma`."""

    __call__ = staticmethod(_special.igamma)


class Igammac(Builtin):
    """The operator of `igammac`."""

    __call__ = staticmethod(_special.igammac)


class Imag(Builtin):
    """The operator of `imag`."""

    __call__ = staticmethod(_pointwise.imag)


class IndexFill(Builtin):
    """The operator of `index_fill`."""

    __call__ = staticmethod(_scattering.index_fill)


class Inv(Builtin):
    """The operator of `inv`."""

    __call__ = staticmethod(_special.inv)


class Invert(Builtin):
    """The operator of `invert`."""

    __call__ = staticmethod(_special.invert)


class Lcm(Builtin):
    """The operator of `lcm`."""

    __call__ = staticmethod(_special.lcm)


class Gcd(Builtin):
    """The operator of `gcd`."""

    __call__ = staticmethod(_special.gcd)


class LeftShift(Builtin):
    """The operator of `bitwise_left_shift`."""

    __call__ = staticmethod(_special.bitwise_left_shift)


class RightShift(Builtin):
    """The operator of `bitwise_right_shift`."""

    __call__ = staticmethod(_special.bitwise_right_shift)


class Lgamma(Builtin):
    """The operator of `lgamma`."""

    __call__ = staticmethod(_pointwise.lgamma)


class LogMatrixDeterminant(Builtin):
    """The operator of `slogdet`."""

    __call__ = staticmethod(_linear_algebra.slogdet)


class LogicalXor(Builtin):
    """The operator of `logical_xor`."""

    __call__ = staticmethod(_pointwise.logical_xor)


class LuSolve(Builtin):
    """The operator of `lu_solve`."""

    __call__ = staticmethod(_linear_algebra.lu_solve)


class MatrixBandPart(Builtin):
    """The operator of `matrix_band_part`."""

    __call__ = staticmethod(_linear_algebra.matrix_band_part)


class MatrixDeterminant(Builtin):
    """The operator of `det`."""

    __call__ = staticmethod(_math.det)


class Orgqr(Builtin):
    """The operator of `orgqr`."""

    __call__ = staticmethod(_linear_algebra.orgqr)


class Geqrf(Builtin):
    """The operator of `geqrf`."""

    __call__ = staticmethod(_linear_algebra.geqrf)


class ParallelConcat(Builtin):
    """The operator of `cat`."""

    __call__ = staticmethod(_arrays.cat)


class Polar(Builtin):
    """The operator of `polar`."""

    __call__ = staticmethod(_special.polar)


class Polygamma(Builtin):
    """The operator of `polygamma`."""

    __call__ = staticmethod(_special.polygamma)


class PopulationCount(Builtin):
    """The operator of `population_count`."""

    __call__ = staticmethod(_special.population_count)


class Rint(Builtin):
    """The operator of `round`."""

    __call__ = staticmethod(_math.round)


class ScalarCast(Builtin):
    """The operator of `scalar_cast`."""

    __call__ = staticmethod(_rearranging.scalar_cast)


class TensorShape(Builtin):
    """The operator of `dyn_shape`."""

    __call__ = staticmethod(_rearranging.dyn_shape)


class TransposeView(Builtin):
    """The operator of `transpose`."""

    __call__ = staticmethod(_arrays.transpose)


class TruncateDiv(Builtin):
    """The operator of `truncate_div`."""

    __call__ = staticmethod(_special.truncate_div)


class TruncateMod(Builtin):
    """The operator of `truncate_mod`."""

    __call__ = staticmethod(_special.truncate_mod)


class UnsortedSegmentMax(Builtin):
    """The operator of `unsorted_segment_max`."""

    __call__ = staticmethod(_statistics.unsorted_segment_max)


class UnsortedSegmentMin(Builtin):
    """The operator of `unsorted_segment_min`."""

    __call__ = staticmethod(_statistics.unsorted_segment_min)


class UnsortedSegmentProd(Builtin):
    """The operator of `unsorted_segment_prod`."""

    __call__ = staticmethod(_statistics.unsorted_segment_prod)


class Xdivy(Builtin):
    """The operator of `xdivy`."""

    __call__ = staticmethod(_special.xdivy)


class Xlogy(Builtin):
    """The operator of `xlogy`."""

    __call__ = staticmethod(_pointwise.xlogy)


class Zeta(Builtin):
    """The operator of `zeta`."""

    __call__ = staticmethod(_special.zeta)


class Angle(Builtin):
    """The operator of `angle`."""

    __call__ = staticmethod(_special.angle)


class Real(Builtin):
    """The operator of `real`."""

    __call__ = staticmethod(_pointwise.real)


class Conj(Builtin):
    """The operator of `conj`."""

    __call__ = staticmethod(_pointwise.conj)


class Sinc(Builtin):
    """The operator of `sinc`."""

    __call__ = staticmethod(_pointwise.sinc)


class Trunc(Builtin):
    """The operator of `trunc`."""

    __call__ = staticmethod(_pointwise.trunc)


class Erfinv(Builtin):
    """The operator of `erfinv`."""

    __call__ = staticmethod(_pointwise.erfinv)


class Acosh(Builtin):
    """The operator of `acosh`."""

    __call__ = staticmethod(_pointwise.acosh)


class Asinh(Builtin):
    """The operator of `asinh`."""

    __call__ = staticmethod(_pointwise.asinh)


class Atanh(Builtin):
    """The operator of `atanh`."""

    __call__ = staticmethod(_pointwise.atanh)


class Lerp(Builtin):
    """The operator of `lerp`."""

    __call__ = staticmethod(_math.lerp)


class Betainc(Builtin):
    """The share of the beta function of `a` and `b` that its integral reaches up to `x`."""

    def __call__(self, a: Tensor, b: Tensor, x: Tensor) -> Tensor:
        return special.betainc(a, b, x)


class Complex(Builtin):
    """Complex numbers from their parts."""

    def __call__(self, real: Tensor, imag: Tensor) -> Tensor:
        return complexes.from_parts(real, imag)


class DiagPart(Builtin):
    """The inverse of `diag`."""

    def __call__(self, input_x: Tensor) -> Tensor:
        half = input_x.shape[: input_x.ndim // 2]
        return ops.diagonal(input_x.reshape(math.prod(half), math.prod(half))).reshape(half)


class DivNoNan(Builtin):
    """The quotients, or 0 where the divisor is."""

    def __call__(self, x1: Operand, x2: Operand) -> Tensor:
        return as_tensor(guarded.divide_or_zero(x1, x2))


class MulNoNan(Builtin):
    """The products, which are 0 where `y` is, even if `x` is not finite."""

    def __call__(self, x: Operand, y: Operand) -> Tensor:
        return ops.where(as_tensor(y) == 0, 0, x) * y


class SquaredDifference(Builtin):
    """`(x - y) ** 2`."""

    def __call__(self, x: Operand, y: Operand) -> Tensor:
        return _pointwise.square(x - y)


class SquareSumAll(Builtin):
    """The sum of the squares of each of two tensors."""

    def __call__(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        return ops.sum(x * x), ops.sum(y * y)


class EqualCount(Builtin):
    """How many pairs of elements are equal, as a vector of one."""

    def __call__(self, x: Tensor, y: Tensor) -> Tensor:
        return ops.sum(x == y).reshape(1).to(x.dtype)


class FloatStatus(Builtin):
    """A vector of one: 1 if any element is infinite or NaN, and else 0."""

    def __call__(self, x: Tensor) -> Tensor:
        return (~ops.all(ops.isfinite(x))).reshape(1).float()


class CheckNumerics(Builtin):
    """The tensor itself, unless an element is infinite or NaN."""

    def __call__(self, x: Tensor) -> Tensor:
        if FloatStatus()(x):
            raise ValueError("CheckNumerics found an element that is infinite or NaN.")
        return x


class FillV2(Builtin):
    """A tensor of one value, and of its type."""

    def __call__(self, shape: Sizes, value: Tensor) -> Tensor:
        return ops.copy(ops.broadcast_to(value, sizes(shape)))


class EmbeddingLookup(Builtin):
    """The rows at `input_indices - offset`, and zeros for those out of range."""

    def __call__(self, input_params: Tensor, input_indices: Tensor, offset: int) -> Tensor:
        places = input_indices - offset
        inside = (places >= 0) & (places < len(input_params))
        rows = _arrays.gather(input_params, ops.where(inside, places, 0), 0)
        return ops.where(inside.reshape(inside.shape + (1,) * (input_params.ndim - 1)), rows, 0)


class InvertPermutation(Builtin):
    """Where each number stands in an order of axes."""

    def __call__(self, input_x: Sequence[int]) -> tuple[int, ...]:
        return tuple(map(list(input_x).index, range(len(input_x))))


class UnravelIndex(Builtin):
    """A row for each axis of `dims`, with the coordinates of places that count its elements row by row."""

    def __call__(self, indices: Tensor, dims: Sizes) -> Tensor:
        return ops.stack(selecting.unravel_index(indices, sizes(dims))).to(indices.dtype)


class Bincount(Builtin):
    """The sum of the weights of each integer below `size`."""

    def __call__(self, array: Tensor, size: int, weights: Tensor) -> Tensor:
        return statistics.bincount(array.ravel(), weights.ravel(), minlength=int(size))[: int(size)].to(weights.dtype)


class AdaptiveMaxPool3D(Builtin):
    """The largest values of a grid of windows that covers the last three axes, and their places."""

    def __call__(self, x: Tensor, output_size: Sizes) -> tuple[Tensor, Tensor]:
        return _vision.adaptive_max_pool3d(x, output_size, True)


class InplaceUpdateV2(Builtin):
    """A copy, despite the name, with `v` in the rows that `indices` name."""

    def __call__(self, x: Tensor, indices: Sizes, v: Tensor) -> Tensor:
        return _scattering.inplace_update(x, v, indices)


class RGBToHSV(Builtin):
    """Hue, saturation and value, each from 0 to 1, on the last axis."""

    def __call__(self, images: Tensor) -> Tensor:
        return pictures.rgb_to_hsv(images)


class HSVToRGB(Builtin):
    """The inverse of `RGBToHSV`."""

    def __call__(self, x: Tensor) -> Tensor:
        return pictures.hsv_to_rgb(x)


class SparseToDense(Builtin):
    """Zeros, with `values` at the coordinates in `indices`."""

    def __call__(self, indices: Tensor, values: Tensor, sparse_shape: Sizes) -> Tensor:
        return _scattering.scatter_nd(indices, values, sparse_shape)
