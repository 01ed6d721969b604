"""Convolution's three passes. The input's gradient is a correlation too, so each method needs only two."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from types import ModuleType

from pangrad.backends.cpu.lowering.convolution import direct, winograd
from pangrad.backends.cpu.lowering.convolution.parts import Parts, Slide, split_into_parts
from pangrad.backends.cpu.lowering.layouts import arranged, image_result
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.lowering.images import chose_channels_last
from pangrad.backends.lowering.work import require
from pangrad.backends.maps import filling
from pangrad.backends.views import View
from pangrad.core.dtypes import is_floating
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.ops.convolutions import Convolution, ConvolutionInputGrad, ConvolutionWeightGrad
from pangrad.ops.windows import Window

_FEW_CHANNELS = 4


def lanes_for(images: Spec, weight_shape: Shape, groups: int) -> int:
    """Samples go in the lanes if channels would leave many idle. All passes agree, so none converts a layout."""
    lanes, (outputs, inputs) = Work.lanes(images.dtype), weight_shape[:2]
    wasteful = outputs % lanes or (inputs % lanes and inputs > _FEW_CHANNELS)
    fits = groups == 1 and images.shape[0] % lanes == 0 and max(inputs, outputs) < 64
    return lanes if wasteful and fits and not chose_channels_last(images) else 0


def _lanes(work: Work, weight_shape: Shape, groups: int) -> int:
    require(is_floating(work.plan.operands[0].dtype))
    return lanes_for(work.plan.operands[0], weight_shape, groups)


def _method(parts: Parts, *, for_weights: bool = False) -> ModuleType:
    return winograd if winograd.pays(parts, for_weights=for_weights) else direct


@lowers(Convolution)
def lower_convolution(
    work: Work,
    op: Convolution,
    x: View,
    weight: View,
    bias: View | None,
    prepared: tuple[ModuleType, View] | None = None,
) -> None:
    """`prepared` is a method, and the weights as it has prepared them."""
    lanes = _lanes(work, weight.shape, op.groups)
    y = image_result(work, lanes, work.plan.operands[0])
    parts = split_into_parts(work, x, weight, y, Slide(*op.window[1:4]), op.groups, lanes)
    method, weights = prepared or (_method(parts), None)
    method.correlate(work, parts, bias and work.contiguous(bias), weights)


@lowers(ConvolutionWeightGrad)
def weight_grad(work: Work, op: ConvolutionWeightGrad, x: View, grad: View) -> None:
    out = work.result()
    lanes = _lanes(work, out.shape, op.groups)
    parts = split_into_parts(work, x, out, arranged(work, grad, lanes), Slide(*op.window[1:4]), op.groups, lanes)
    _method(parts, for_weights=True).weight_grad(work, parts)


def _phases(window: Window, axis: int) -> Iterator[tuple[range, range, int]]:
    """For each remainder modulo the stride: the inputs with it, the taps that reach them backwards, and the padding."""
    size, stride, gap, before = window.inputs[axis], window.stride[axis], window.dilation[axis], window.before[axis]
    for phase in range(min(stride, size)):
        reaching = [tap for tap in range(window.kernel[axis]) if (phase + before - tap * gap) % stride == 0]
        last = max(reaching, default=-1)
        taps = range(last, -1, -(stride // math.gcd(stride, gap)))
        yield range(phase, size, stride), taps, (last * gap - phase - before) // stride


@lowers(ConvolutionInputGrad)
def input_grad(work: Work, op: ConvolutionInputGrad, grad: View, weight: View) -> None:
    """A correlation with the flipped weights, one for each phase of the stride."""
    window, lanes = op.window, _lanes(work, weight.shape, op.groups)
    if not lanes and weight.shape[1] <= _FEW_CHANNELS:  # a pass that ends in a picture's colours repays converting
        lanes = _lanes(work, (weight.shape[1], weight.shape[0]), op.groups)
        grad = arranged(work, grad, lanes) if lanes else grad
    out = image_result(work, lanes, work.plan.operands[0])
    gaps = tuple(gap // math.gcd(stride, gap) for stride, gap in zip(window.stride, window.dilation, strict=True))
    whole = split_into_parts(work, grad, weight, out, Slide((1,) * len(gaps), gaps, ()), op.groups, lanes)
    for phases in itertools.product(*(_phases(window, axis) for axis in range(len(gaps)))):
        w, y = whole.w if whole.depthwise else whole.w.transposed, whole.y
        for axis, (inputs, taps, _) in enumerate(phases):
            w = w.narrow(1 + axis, taps.start, len(taps), taps.step)
            y = y.narrow(2 + axis, inputs.start, len(inputs), inputs.step)
        parts = whole._replace(w=w, y=y, slide=whole.slide._replace(before=tuple(before for *_, before in phases)))
        if w.size:
            _method(parts).correlate(work, parts, None)
        else:
            work.add(filling(y, 0))
