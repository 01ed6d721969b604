"""Arithmetic, reductions and products."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike
from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._graphdef.builder import Builder, Step, Unwritable, Wire
from pangrad.dialects.tensorflow._graphdef.differentiation import reshaped_like, summed_to
from pangrad.dialects.tensorflow._graphdef.formulas import element_count
from pangrad.dialects.tensorflow._graphdef.meanings_of_1x import div
from pangrad.dialects.tensorflow._graphdef.table import (
    WRITERS,
    Rule,
    both,
    by_position,
    gradient_of,
    read_only,
    reads,
    writes,
)

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given
    from pangrad.dialects.tensorflow._graphdef.writing import Writer
    from pangrad.dialects.tensorflow._runtime.variables import Variable

_OF_ONE: dict[str, Rule] = {
    "Abs": tf.abs, "Acos": tf.acos, "Acosh": tf.acosh, "Asin": tf.asin, "Asinh": tf.asinh, "Atan": tf.atan,
    "Atanh": tf.atanh, "Ceil": tf.math.ceil, "Cos": tf.cos, "Cosh": tf.cosh, "Digamma": tf.math.digamma,
    "Erf": tf.math.erf, "Erfc": tf.math.erfc, "Exp": tf.exp, "Expm1": tf.math.expm1, "Floor": tf.floor,
    "Invert": tf.bitwise.invert, "IsFinite": tf.math.is_finite, "IsInf": tf.math.is_inf, "IsNan": tf.math.is_nan,
    "Lgamma": tf.math.lgamma, "Log": tf.math.log, "Log1p": tf.math.log1p, "LogicalNot": tf.logical_not,
    "Neg": tf.negative, "Reciprocal": tf.math.reciprocal, "Rint": tf.math.rint, "Round": tf.round,
    "Rsqrt": tf.math.rsqrt, "Sigmoid": tf.sigmoid, "Sign": tf.sign, "Sin": tf.sin, "Sinh": tf.sinh,
    "Softplus": tf.math.softplus, "Sqrt": tf.sqrt, "Square": tf.square, "Tan": tf.tan, "Tanh": tf.tanh,
    "Conj": tf.math.conj, "InvertPermutation": tf.math.invert_permutation, "L2Loss": tf.nn.l2_loss,
    "BesselI0e": tf.math.bessel_i0e, "BesselI1e": tf.math.bessel_i1e, "Erfinv": tf.math.erfinv, "Ndtri": tf.math.ndtri,
    "Diag": tf.linalg.tensor_diag, "DiagPart": tf.linalg.tensor_diag_part, "MatrixSquareRoot": tf.linalg.sqrtm,
    "Cholesky": tf.linalg.cholesky, "MatrixDeterminant": tf.linalg.det,
}  # fmt: skip
_OF_TWO: dict[str, Rule] = {
    "AddV2": tf.add, "Atan2": tf.atan2, "BitwiseAnd": tf.bitwise.bitwise_and, "BitwiseOr": tf.bitwise.bitwise_or,
    "BitwiseXor": tf.bitwise.bitwise_xor, "DivNoNan": tf.math.divide_no_nan, "Equal": tf.equal,
    "FloorDiv": tf.math.floordiv, "FloorMod": tf.math.floormod, "Greater": tf.greater,
    "GreaterEqual": tf.greater_equal, "LeftShift": tf.bitwise.left_shift, "Less": tf.less, "LessEqual": tf.less_equal,
    "LogicalAnd": tf.logical_and, "LogicalOr": tf.logical_or, "Maximum": tf.maximum, "Minimum": tf.minimum,
    "Mul": tf.multiply, "MulNoNan": tf.math.multiply_no_nan, "NotEqual": tf.not_equal, "Pow": tf.pow,
    "RealDiv": tf.divide, "RightShift": tf.bitwise.right_shift, "SquaredDifference": tf.math.squared_difference,
    "Sub": tf.subtract, "TruncateDiv": tf.truncatediv, "TruncateMod": tf.truncatemod, "Xdivy": tf.math.xdivy,
    "Xlogy": tf.math.xlogy, "SegmentMax": tf.math.segment_max, "SegmentMean": tf.math.segment_mean,
    "Igamma": tf.math.igamma, "Igammac": tf.math.igammac, "Polygamma": tf.math.polygamma, "Zeta": tf.math.zeta,
    "NextAfter": tf.math.nextafter,
    "SegmentMin": tf.math.segment_min, "SegmentProd": tf.math.segment_prod, "SegmentSum": tf.math.segment_sum,
}  # fmt: skip
_OF_THREE: dict[str, Rule] = {
    "MatrixBandPart": tf.linalg.band_part, "UnsortedSegmentMax": tf.math.unsorted_segment_max,
    "UnsortedSegmentMin": tf.math.unsorted_segment_min, "UnsortedSegmentProd": tf.math.unsorted_segment_prod,
    "UnsortedSegmentSum": tf.math.unsorted_segment_sum, "Betainc": tf.math.betainc,
}  # fmt: skip
for _count, _functions in enumerate((_OF_ONE, _OF_TWO, _OF_THREE), 1):
    for _kind, _function in _functions.items():
        both(_kind, _function, _count)

for _kind in ("Invert", "BitwiseAnd", "BitwiseOr", "BitwiseXor"):  # Python's operators apply them to booleans too
    del WRITERS[_kind]

both("MatrixInverse", tf.linalg.inv, 1, adjoint="adjoint")
both("MatrixSolve", tf.linalg.solve, 2, adjoint="adjoint")
both("MatrixTriangularSolve", tf.linalg.triangular_solve, 2, lower="lower", adjoint="adjoint")
both("Qr", tf.linalg.qr, 1, full_matrices="full_matrices")
both("Cumsum", tf.cumsum, 2, exclusive="exclusive", reverse="reverse")
both("Cumprod", tf.math.cumprod, 2, exclusive="exclusive", reverse="reverse")

read_only(
    {
        "Add": by_position(tf.add),
        "AddN": lambda *inputs: tf.add_n(list(inputs)),
        "ClipByValue": by_position(tf.clip_by_value),
        "Div": by_position(div),
        "Inv": by_position(tf.math.reciprocal),
        "Mod": by_position(tf.truncatemod),
        "LinSpace": by_position(tf.linspace),
        "MatrixDiag": by_position(tf.linalg.diag),
        "MatrixDiagPart": by_position(tf.linalg.diag_part),
        "MatrixDiagV3": lambda x, k, rows, columns, value, *, align="RIGHT_LEFT": tf.linalg.diag(
            x, k=k, num_rows=rows, num_cols=columns, padding_value=value, align=align
        ),
        "MatrixDiagPartV3": lambda x, k, value, *, align="RIGHT_LEFT": tf.linalg.diag_part(
            x, k=k, padding_value=value, align=align
        ),
        "MatrixSetDiagV3": lambda x, diagonal, k, *, align="RIGHT_LEFT": tf.linalg.set_diag(
            x, diagonal, k=k, align=align
        ),
        "LogMatrixDeterminant": by_position(tf.linalg.slogdet),
        "SelfAdjointEigV2": by_position(tf.linalg.eigh),
        "Svd": lambda x, *, compute_uv=True, full_matrices=False: tf.linalg.svd(x, full_matrices, compute_uv),
        "Complex": by_position(tf.complex),
        "ComplexAbs": by_position(tf.abs),
        "Real": by_position(tf.math.real),
        "Imag": by_position(tf.math.imag),
        "Bucketize": lambda x, *, boundaries: tf.reduce_sum(
            tf.cast(tf.cast(x, tf.float32)[..., None] >= boundaries, tf.int32), -1
        ),
        "SigmoidGrad": lambda y, grad: grad * y * (1 - y),
        "TanhGrad": lambda y, grad: grad * (1 - y * y),
        "SqrtGrad": lambda y, grad: grad * 0.5 / y,
        "RsqrtGrad": lambda y, grad: grad * -0.5 * y * y * y,
        "ReciprocalGrad": lambda y, grad: -grad * y * y,
    }
)
writes("slogdet")(lambda out, x: out.op("LogMatrixDeterminant", x))
writes("logdet")(lambda out, x: out.op("LogMatrixDeterminant", x)[1])
writes("eigh")(lambda out, x: out.op("SelfAdjointEigV2", x))
writes("eigvalsh")(lambda out, x: out.op("SelfAdjointEigV2", x)[0])
writes("Svd")(
    lambda out, x, full, vectors: out.op("Svd", x, full_matrices=full, compute_uv=vectors)[: 3 if vectors else 1]
)
writes("AddN")(lambda out, inputs: out.op("AddN", inputs))
writes("Complex")(lambda out, real, imag: out.op("Complex", real, imag, Tout=out.operation.outputs[0].dtype))
gradient_of("AddN")(lambda out, step, grad: [grad] * len(step.inputs))
gradient_of("L2Loss")(lambda out, step, grad: step.inputs[0] * grad)


def _part_of_complex(kind: str, of_reals: Rule) -> Rule:
    def write(out: Writer, x: Wire) -> Wire:
        return out.op(kind, x, Tout=out.operation.outputs[0].dtype) if x.dtype.is_complex else of_reals(out, x)

    return write


writes("Abs")(_part_of_complex("ComplexAbs", lambda out, x: out.op("Abs", x)))
writes("Real")(_part_of_complex("Real", lambda out, x: x))
writes("Imag")(_part_of_complex("Imag", lambda out, x: out.op("ZerosLike", x)))
writes("Conj")(lambda out, x: out.op("Conj", x) if x.dtype.is_complex else x)


@writes("Add")
def _add(out: Writer, x: Given, y: Given) -> Wire:
    return out.op("Add" if out.operation.outputs[0].dtype is tf.string else "AddV2", x, y)


@writes("RealDiv", "DivNoNan")
def _divide(out: Writer, x: Given, y: Given) -> Wire:
    dtype = out.operation.outputs[0].dtype  # integers are divided as floats
    return out.op(out.operation.call[0].key, out.tensor(x, dtype), out.tensor(y, dtype))


@writes("ConfusionMatrix")
def _confusion(
    out: Builder, labels: Wire, predictions: Wire, count: Given, weights: Wire | None, dtype: DTypeLike
) -> Wire:
    rows, columns = (out.op("Reshape", out.cast(x, tf.int32), [-1]) for x in (labels, predictions))
    count = out.op("Max", out.op("Maximum", rows, columns), 0) + 1 if count is None else out.tensor(count, tf.int32)
    amounts = out.op("OnesLike", rows) if weights is None else out.op("Reshape", weights, [-1])
    return out.op(
        "ScatterNd", out.op("Pack", [rows, columns], axis=1), out.cast(amounts, tf.as_dtype(dtype)), [count, count]
    )


@op("BroadcastGradientArgs", result=lambda *_: [tf.TensorSpec([None], tf.int32)] * 2, gradient=False)
def _broadcast_axes(first: Any, second: Any) -> list[Tensor]:
    rank = max(len(first), len(second))
    padded = [np.array([1] * (rank - len(sizes)) + list(sizes)) for sizes in (first, second)]
    return [from_array(np.flatnonzero(sizes == 1), tf.int32) for sizes in padded]


both("BroadcastGradientArgs", _broadcast_axes, 2)


def axes_of(out: Builder, x: Wire, axis: Given | None) -> Given:
    if axis is not None:
        return axis
    return out.op("Range", 0, out.op("Rank", x), 1) if x.shape is None else list(range(x.rank))


def _reduction(kind: str, function: Rule) -> None:
    reads(kind)(lambda x, axis, *, keep_dims=False: function(x, axis, keepdims=keep_dims))
    writes(kind)(lambda out, x, axis, keepdims: out.op(kind, x, axes_of(out, x, axis), keep_dims=bool(keepdims)))


_reduction("All", tf.reduce_all)
_reduction("Any", tf.reduce_any)
_reduction("Max", tf.reduce_max)
_reduction("Mean", tf.reduce_mean)
_reduction("Min", tf.reduce_min)
_reduction("Prod", tf.reduce_prod)
_reduction("Sum", tf.reduce_sum)


def _with_axes_kept(out: Builder, step: Step, reduced: Wire) -> Wire:
    x, axes = step.inputs
    if step.attributes.get("keep_dims"):
        return reduced
    if axes.value is not None and (x.shape is not None or (axes.value >= 0).all()):
        for axis in sorted({each if each >= 0 else each + x.rank for each in axes.value.ravel().tolist()}):
            reduced = out.op("ExpandDims", reduced, axis)
        return reduced
    rank = out.op("Rank", x)
    chosen = out.op("Reshape", out.cast(axes, tf.int32) % rank, [-1, 1])
    is_reduced = out.op("Any", out.op("Equal", chosen, out.op("Range", 0, rank, 1)), 0)
    return out.op("Reshape", reduced, out.where(is_reduced, 1, out.shape(x)))


@gradient_of("Sum")
def _of_sum(out: Builder, step: Step, grad: Wire) -> Wire:
    return out.op("BroadcastTo", _with_axes_kept(out, step, grad), out.shape(step.inputs[0]))


@gradient_of("Mean")
def _of_mean(out: Builder, step: Step, grad: Wire) -> Wire:
    before, after = (out.tensor(element_count(out, x), tf.int32) for x in (step.inputs[0], step.outputs[0]))
    return _of_sum(out, step, grad / out.cast(before // out.op("Maximum", after, 1), grad.dtype))


@gradient_of("Max", "Min")
def _of_extreme(out: Builder, step: Step, grad: Wire) -> Wire:
    x, axes = step.inputs
    wins = out.cast(out.op("Equal", x, _with_axes_kept(out, step, step.outputs[0])), x.dtype)
    return wins / out.op("Sum", wins, axes, keep_dims=True) * _with_axes_kept(out, step, grad)


@gradient_of("Prod")
def _of_product(out: Builder, step: Step, grad: Wire) -> Wire:
    x, axes = step.inputs
    is_zero = out.op("Equal", x, 0)
    zeros, others = out.cast(is_zero, x.dtype), out.where(is_zero, out.op("OnesLike", x), x)
    no_other_zero = out.op("Equal", out.op("Sum", zeros, axes, keep_dims=True), zeros)
    slope = out.op("Prod", others, axes, keep_dims=True) / others * out.cast(no_other_zero, x.dtype)
    return slope * _with_axes_kept(out, step, grad)


@gradient_of("Cumsum")
def _of_running_sum(out: Builder, step: Step, grad: Wire) -> Wire:
    exclusive, reverse = step.attributes.get("exclusive"), step.attributes.get("reverse")
    return out.op("Cumsum", grad, step.inputs[1], exclusive=exclusive, reverse=not reverse)


gradient_of("MatrixBandPart")(lambda out, step, grad: out.op("MatrixBandPart", grad, *step.inputs[1:]))
gradient_of("SegmentSum")(lambda out, step, grad: out.op("GatherV2", grad, step.inputs[1], 0))


@gradient_of("UnsortedSegmentSum")
def _of_segment_sum(out: Builder, step: Step, grad: Wire) -> Wire:
    """A negative id counts for nothing."""
    blank = out.op("ZerosLike", out.subscript(grad, slice(1)))
    return out.op("GatherV2", out.op("ConcatV2", [blank, grad], 0), out.op("Maximum", step.inputs[1] + 1, 0), 0)


def _place_of_extreme(kind: str, function: Rule) -> None:
    reads(kind)(lambda x, axis, *, output_type=tf.int64: function(x, axis, output_type))
    writes(kind)(lambda out, x, axis, dtype: out.op(kind, x, 0 if axis is None else axis, output_type=dtype))


_place_of_extreme("ArgMax", tf.argmax)
_place_of_extreme("ArgMin", tf.argmin)


@reads("MatMul")
def _matmul(a: Tensor, b: Tensor | Variable, *, transpose_a: bool = False, transpose_b: bool = False) -> Tensor:
    return tf.matmul(a, b, transpose_a, transpose_b)


@reads("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3")
def _batch_matmul(a: Tensor, b: Tensor, *, adj_x: bool = False, adj_y: bool = False) -> Tensor:
    return tf.matmul(a, b, adjoint_a=adj_x, adjoint_b=adj_y)


def _product(out: Builder, plain: bool, a: Wire, b: Wire, first: bool, second: bool) -> Wire:
    flags = dict(zip(("transpose_a", "transpose_b") if plain else ("adj_x", "adj_y"), (first, second), strict=True))
    return out.op("MatMul" if plain else "BatchMatMulV2", a, b, **flags)


@writes("MatMul")
def _write_matmul(out: Builder, a: Wire, b: Wire, *options: Any) -> Wire:
    transpose_a, transpose_b, adjoint_a, adjoint_b, _, _, output_type = options
    if output_type not in (None, a.dtype) or (a.dtype.is_complex and any(options[:4])):
        return NotImplemented
    plain = all(x.shape is not None and x.rank == 2 for x in (a, b))
    return _product(out, plain, a, b, transpose_a or adjoint_a, transpose_b or adjoint_b)


@gradient_of("MatMul", "BatchMatMulV2")
def _of_product_of_matrices(out: Builder, step: Step, grad: Wire) -> list[Wire]:
    (a, b), plain = step.inputs, step.kind == "MatMul"
    first, second = (
        bool(step.attributes.get(x)) for x in (("transpose_a", "transpose_b") if plain else ("adj_x", "adj_y"))
    )
    product = functools.partial(_product, out, plain)
    of_a = product(b, grad, second, True) if first else product(grad, b, False, not second)
    of_b = product(grad, a, True, first) if second else product(a, grad, not first, False)
    return [of_a, of_b] if plain else [summed_to(out, of_a, a), summed_to(out, of_b, b)]


@writes("Affine")
def _affine(out: Builder, x: Wire, kernel: Wire, bias: Wire | None) -> Wire:
    if x.shape is not None and x.rank == 2:
        y = out.op("MatMul", x, kernel)
    else:
        rows = out.op("MatMul", out.op("Reshape", x, [-1, out.size(kernel, 0)]), kernel)
        y = out.op(
            "Reshape", rows, out.op("ConcatV2", [out.subscript(out.shape(x), slice(-1)), [out.size(kernel, 1)]], 0)
        )
    return y if bias is None else out.op("BiasAdd", y, bias) if x.shape is not None and x.rank > 1 else y + bias


@reads("Einsum")
def _einsum(*inputs: Tensor, equation: str) -> Tensor:
    return tf.einsum(equation, *inputs)


@writes("Einsum")
def _write_einsum(out: Builder, equation: str, inputs: list[Wire]) -> Wire:
    """TensorFlow 1.15 has the op, but can't run it on a CPU."""
    if len(inputs) > 2 or "->" not in equation or Behavior.release_1:
        return NotImplemented
    return out.op("Einsum", inputs, equation=equation.replace(" ", ""))


@gradient_of("Einsum")
def _of_einsum(out: Builder, step: Step, grad: Wire) -> list[Wire]:
    given, result = step.attributes["equation"].split("->")
    terms, found = given.split(","), []
    for place, (x, term) in enumerate(zip(step.inputs, terms, strict=True)):
        others, letters = [*terms[:place], *terms[place + 1 :], result], term.replace("...", "")
        if len(set(letters)) < len(letters) or not set(letters) <= set("".join(others)):
            raise Unwritable(f"it needs the gradient of the contraction {given}->{result}.")
        spread = "..." * ("..." not in term and "..." in result) + term
        inputs = [*step.inputs[:place], *step.inputs[place + 1 :], grad]
        slope = out.op("Einsum", inputs, equation=f"{','.join(others)}->{spread}")
        found.append(summed_to(out, slope, x) if "..." in spread else reshaped_like(out, slope, x))
    return found
