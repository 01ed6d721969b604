"""Convolution over any number of spatial axes. Its three passes are each other's gradients."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.derived import is_fixed
from pangrad.core.device import CPU
from pangrad.core.dispatch import KERNELS, apply, backend_for
from pangrad.core.errors import ShapeError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.shapes import differ
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.products import require_one_dtype, widened
from pangrad.ops.windows import Padding, Sizes, Window, hashable, make_window, padding_pairs, per_axis, spans_of


def _grouped(x: np.ndarray, groups: int, axis: int) -> np.ndarray:
    return widened(x).reshape(*x.shape[:axis], groups, x.shape[axis] // groups, *x.shape[axis + 1 :])


def _pixels(x: np.ndarray) -> np.ndarray:
    """(batch, group, channel, *space) -> (batch, group, channel, pixel)."""
    return x.reshape(*x.shape[:3], int(np.prod(x.shape[3:])))


@primitive
class Convolution(Primitive):
    stride: Any
    padding: Any
    dilation: Any
    groups: int
    window: Any = None  # in place of the first three, for a gradient's gradient
    reads = ((1,), (0,))
    precision = "low"

    def infer(self, x: Spec, weight: Spec, bias: Spec | None) -> Spec:
        require_one_dtype("A convolution", x, weight, bias)
        if x.rank != weight.rank or x.rank < 3:
            raise ShapeError(
                f"A convolution with weights {weight.shape} expects (batch, channels) and "
                f"{weight.rank - 2} spatial axes, but got shape {x.shape}."
            )
        outputs, inputs, *kernel = weight.shape
        if self.groups < 1 or outputs % self.groups:
            raise ShapeError(f"{outputs} output channels can't be split into {self.groups} groups.")
        if differ(x.shape[1], inputs * self.groups):
            mend = " If the channels come last, move them to axis 1." * (x.shape[-1] == inputs * self.groups)
            raise ShapeError(
                f"A convolution with weights {weight.shape} expects {inputs * self.groups} channels on axis 1, "
                f"but got shape {x.shape}.{mend}"
            )
        if bias is not None and bias.shape != (outputs,):
            raise ShapeError(f"{outputs} output channels need a bias of shape ({outputs},), not {bias.shape}.")
        self.window = self.window or make_window(x.shape[2:], kernel, self.stride, self.padding, self.dilation)
        return x.like((x.shape[0], outputs, *self.window.outputs))

    def reference(self, x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
        result = self.xp.zeros((len(x), len(weight), *self.window.outputs), dtypes.working(x.dtype))
        total, x, weight = (
            _grouped(result, self.groups, 1),
            _grouped(x, self.groups, 1),
            _grouped(weight, self.groups, 0),
        )
        for tap, outputs, inputs in self.window.taps():
            total[outputs] += (weight[tap] @ _pixels(x[inputs])).reshape(total[outputs].shape)
        return result if bias is None else result + widened(bias).reshape(-1, *[1] * len(self.window.kernel))

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        attrs, needs = (self.window, self.groups), call.needs
        return (
            apply(ConvolutionInputGrad, (grad, call.operand(1)), attrs) if needs[0] else None,
            apply(ConvolutionWeightGrad, (call.operand(0), grad), attrs) if needs[1] else None,
            ops.sum(grad, axis=(0, *range(2, grad._spec.rank))) if needs[2] else None,
        )


@primitive
class ConvolutionPass(Primitive):
    window: Window
    groups: int
    reads = ((1,), (0,))

    def forward(self, x: TensorT, weight: BaseTensor) -> TensorT:
        return apply(Convolution, (x, weight, None), (None, None, None, self.groups, self.window))


class ConvolutionInputGrad(ConvolutionPass):
    precision = "low"

    def infer(self, grad: Spec, weight: Spec) -> Spec:
        require_one_dtype("A transposed convolution", grad, weight)
        if differ(grad.shape[1], weight.shape[0]) or weight.shape[0] % self.groups:
            raise ShapeError(
                f"A transposed convolution with weights {weight.shape} in {self.groups} groups expects "
                f"{weight.shape[0]} channels on axis 1, but got shape {grad.shape}."
            )
        return grad.like((grad.shape[0], weight.shape[1] * self.groups, *self.window.inputs))

    def reference(self, grad: np.ndarray, weight: np.ndarray) -> np.ndarray:
        result = self.xp.zeros(
            (len(grad), weight.shape[1] * self.groups, *self.window.inputs), dtypes.working(grad.dtype)
        )
        total, grad = _grouped(result, self.groups, 1), _grouped(grad, self.groups, 1)
        weight = _grouped(weight, self.groups, 0)
        for tap, outputs, inputs in self.window.taps():
            total[inputs] += (weight[tap].mT @ _pixels(grad[outputs])).reshape(total[inputs].shape)
        return result

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        return (
            self.forward(grad, call.operand(1)) if call.needs[0] else None,
            apply(ConvolutionWeightGrad, (grad, call.operand(0)), (self.window, self.groups))
            if call.needs[1]
            else None,
        )


class ConvolutionWeightGrad(ConvolutionPass):
    def infer(self, x: Spec, grad: Spec) -> Spec:
        return x.like((grad.shape[1], x.shape[1] // self.groups, *self.window.kernel))

    def reference(self, x: np.ndarray, grad: np.ndarray) -> np.ndarray:
        result = self.xp.zeros((grad.shape[1], x.shape[1] // self.groups, *self.window.kernel), dtypes.working(x.dtype))
        total, x, grad = _grouped(result, self.groups, 0), _grouped(x, self.groups, 1), _grouped(grad, self.groups, 1)
        for tap, outputs, inputs in self.window.taps():
            total[tap] = (_pixels(grad[outputs]) @ _pixels(x[inputs]).mT).sum(0)
        return result

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor | None, ...]:
        return (
            apply(ConvolutionInputGrad, (call.operand(1), grad), (self.window, self.groups)) if call.needs[0] else None,
            self.forward(call.operand(0), grad) if call.needs[1] else None,
        )


def conv(
    x: TensorT,
    weight: BaseTensor,
    bias: BaseTensor | None = None,
    *,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> TensorT:
    """(batch, in, *space) with weights (out, in / groups, *kernel) -> (batch, out, *space).

    `padding` is a size, a size or a (before, after) pair for each axis, "valid" or "same".
    """
    attrs = (hashable(stride), hashable(padding), hashable(dilation), groups)
    if is_fixed(weight) and KERNELS and x._spec.device is weight._spec.device is CPU:
        x, weight, bias = state.autocast(Convolution, (x, weight, bias)) if state.autocast else (x, weight, bias)
        return backend_for("cpu").convolve(x, weight, bias, attrs)
    return apply(Convolution, (x, weight, bias), attrs)


def conv_transpose(
    x: TensorT,
    weight: BaseTensor,
    bias: BaseTensor | None = None,
    *,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> TensorT:
    """The adjoint of `conv`, with weights (in, out / groups, *kernel). With "same", sizes grow `stride` times."""
    sizes, kernel = x._spec.shape[2:], weight._spec.shape[2:]
    rank = len(kernel)
    if len(sizes) != rank or not rank:
        raise ShapeError(
            f"A transposed convolution with weights {weight._spec.shape} can't take shape {x._spec.shape}."
        )
    stride, dilation = per_axis("stride", stride, rank), per_axis("dilation", dilation, rank)
    spans = spans_of(kernel, dilation)
    grown = tuple(size * step for size, step in zip(sizes, stride, strict=True))
    pairs = padding_pairs(padding, grown, spans, stride)
    if padding != "same":
        grown = tuple(grown[axis] - stride[axis] + spans[axis] - sum(pairs[axis]) for axis in range(rank))
    grown = tuple(map(sum, zip(grown, per_axis("output_padding", output_padding, rank, least=0), strict=True)))
    if min(grown) < 1:
        raise ShapeError(f"Padding of {pairs} leaves nothing of a transposed convolution of shape {x._spec.shape}.")
    window = Window(kernel, stride, dilation, tuple(before for before, _ in pairs), grown, sizes)
    result = apply(ConvolutionInputGrad, (x, weight), (window, groups))
    return result if bias is None else ops.add(result, ops.reshape(bias, (-1, *[1] * rank)))
