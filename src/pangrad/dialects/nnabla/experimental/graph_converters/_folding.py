"""Batch normalization with its running statistics is a gain and a shift, which a layer beside it can take over."""

from __future__ import annotations

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._definitions import OPERATIONS
from pangrad.dialects.nnabla._function import Function
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.experimental.graph_converters.graph_converter import FunctionModifier, Modified, values_of

_LINEAR = ("Affine", "Convolution", "Deconvolution")


class BatchNormalizationFoldingModifier(FunctionModifier):
    """Folds each batch normalization into the linear layer before it, or with `opposite` into the one after it.

    One that can't be folded without changing the result stays, such as before a padded convolution.
    """

    @hints("channel_last")  # each function says so itself
    def __init__(self, opposite: bool = False, channel_last: bool = False) -> None:
        super().__init__()
        self._opposite = opposite

    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        before = inputs[0].parent if inputs else None
        if before is None or len(f.inputs[0].function_references) != 1:
            return None
        norm, layer = (before, f) if self._opposite else (f, before)
        if norm.name != "BatchNormalization" or layer.name not in _LINEAR or not _is_on_channels(norm, layer):
            return None
        _, w, *bias = inputs if self._opposite else layer.inputs
        if any(param.parent is not None for param in (w, *bias, *norm.inputs[1:])):
            return None
        old_bias = values_of(bias[0]) if bias else np.zeros((), np.float32)
        folded = (_into_next if self._opposite else _into_last)(layer, values_of(w), old_bias, *_gain_and_shift(norm))
        if folded is None:
            return None
        parameters = self._derive(w, "w-folded", folded[0]), self._derive(w, "b-folded", folded[1])
        return self._modify_as_same(layer, [before.inputs[0], *parameters])


class BatchNormalizationSelfFoldingModifier(FunctionModifier):
    """Turns each batch normalization into a product and a sum, whose parameters go in the scope `name`."""

    def __init__(self, name: str = "bn-self-folding") -> None:
        super().__init__()
        self._scope = name

    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        if f.name != "BatchNormalization":
            return None
        number = len(self._derived_names) // 2
        gain, shift = (Variable.from_numpy_array(values, need_grad=True) for values in _gain_and_shift(f))
        for place, param in enumerate((gain, shift)):
            self._register(f"{self._scope}/c{place}-{self._scope}-{number}", param)
        return gain * inputs[0] + shift


def _gain_and_shift(norm: Function) -> tuple[np.ndarray, np.ndarray]:
    beta, gamma, mean, variance = (x.data for x in norm.inputs[1:])
    zeros, settings = NdArray(mean.shape), {"axes": norm.arguments["axes"], "eps": norm.arguments["eps"]}
    gain = F.batch_normalization(zeros + 1, zeros, gamma, zeros, variance, batch_stat=False, **settings)
    return gain.data, F.batch_normalization(zeros, beta, gamma, mean, variance, batch_stat=False, **settings).data


def _is_on_channels(norm: Function, layer: Function) -> bool:
    rank = norm.inputs[0].ndim
    axes = [axis % rank for axis in np.atleast_1d(norm.arguments["axes"])]
    if layer.name == "Affine":
        return min(axes) >= layer.arguments["base_axis"] % layer.inputs[0].ndim
    return axes == [rank - 1 if layer.arguments["channel_last"] else layer.arguments["base_axis"] % rank]


def _scaled(layer: Function, w: np.ndarray, gain: np.ndarray, along_first_axis: bool) -> np.ndarray:
    """A convolution's weights times a gain for each channel of their first axis, or of their other, grouped one."""
    if along_first_axis:
        return w * gain.reshape(-1, *[1] * (w.ndim - 1))
    groups, space = layer.arguments["group"], [1] * (w.ndim - 2)
    each = (*space, -1) if layer.arguments["channel_last"] else (-1, *space)
    return (w.reshape(groups, -1, *w.shape[1:]) * gain.reshape(groups, 1, *each)).reshape(w.shape)


def _into_last(
    layer: Function, w: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if layer.name == "Affine":
        gain, shift = (np.broadcast_to(x.reshape(x.shape[1 - w.ndim :]), w.shape[1:]) for x in (gain, shift))
        return w * gain, bias * gain + shift
    return _scaled(layer, w, gain, layer.name == "Convolution"), bias * gain.ravel() + shift.ravel()


def _into_next(
    layer: Function, w: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """The new bias is the layer's response to the shift, so that must be the same at every place."""
    shape, base_axis = layer.inputs[0].shape, layer.arguments["base_axis"] % layer.inputs[0].ndim
    sample = (1,) * base_axis + shape[base_axis:]
    operands = (NdArray.from_numpy_array(x) for x in (np.broadcast_to(shift, sample), w))
    response = OPERATIONS[layer.name].call(*operands, **layer.arguments).data[(0,) * base_axis]
    if layer.name == "Affine":
        return w * np.broadcast_to(gain, sample).reshape(-1, *[1] * (w.ndim - 1)), bias + response
    channels = np.moveaxis(response, -1, 0) if layer.arguments["channel_last"] else response
    channels = channels.reshape(len(channels), -1)
    if not np.allclose(channels, channels[:, :1], 1e-5, 1e-6):
        return None
    return _scaled(layer, w, gain, layer.name == "Deconvolution"), bias + channels[:, 0]
