"""Graphs of images, with the channels moved to the last axis or back."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import OPERATIONS
from pangrad.dialects.nnabla._function import Function, as_list
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.experimental.graph_converters.graph_converter import FunctionModifier, Modified, values_of
from pangrad.dialects.nnabla.functions import _elementwise

_WINDOWED = ("Convolution", "Deconvolution", "MaxPooling", "AveragePooling", "SumPooling", "Unpooling")
_STATISTICS = ("beta", "gamma", "mean", "var")


class _ChannelModifier(FunctionModifier):
    """Each variable of four axes that depends on the inputs gets its axes in the new `_order`.

    A function that has no form for that order runs between two transposes.
    """

    _order: tuple[int, ...]
    _suffix: str

    def __init__(self, inputs: Sequence[Variable], moved: Sequence[Variable] | None) -> None:
        super().__init__()
        if any(x.ndim != 4 for x in inputs):
            raise ShapeError(f"{type(self).__name__} needs images of four axes, not {[x.shape for x in inputs]}.")
        moved = moved or [Variable.from_numpy_array(x.d.transpose(self._order)) for x in inputs]
        self._new_inputs = dict(zip(inputs, moved, strict=True))
        self._moved = set(moved)

    def __finish__(self) -> None:
        self._moved = set(self._new_inputs.values())

    def _copy_of(self, x: Variable) -> Variable:
        return self._new_inputs.get(x) or super()._copy_of(x)

    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        if self._moved.isdisjoint(inputs):
            return None
        outputs = self._in_new_order(f, inputs)
        if outputs is None:
            back = np.argsort(self._order).tolist()
            results = as_list(
                self._modify_as_same(f, [F.transpose(x, back) if x in self._moved else x for x in inputs])
            )
            outputs = [self._reordered(y) if y.ndim == 4 else y for y in results]
        self._moved.update(y for y in as_list(outputs) if y.ndim == 4)
        return outputs

    def _in_new_order(self, f: Function, inputs: list[Variable]) -> Modified:
        (x, *others), arguments = inputs, f.arguments
        if f.name in _WINDOWED and len(arguments.get("kernel", "hw")) == 2 and arguments.get("base_axis", 1) == 1:
            others[:1] = [self._parameter(w, "W") for w in others[:1]]
            return self._applied(f, [self._reordered(x), *others], channel_last=not arguments["channel_last"])
        if f.name == "BatchNormalization" and len(axes := np.atleast_1d(arguments["axes"])) == 1:
            others = [self._parameter(param, name) for param, name in zip(others, _STATISTICS, strict=True)]
            return self._applied(f, [self._reordered(x), *others], axes=[self._order.index(axes[0] % 4)])
        if f.name == "Concatenate":
            return self._applied(f, [*map(self._reordered, inputs)], axis=self._order.index(arguments["axis"] % 4))
        if f.name == "Affine" and arguments["base_axis"] == 1 and others[0].parent is None and others[0].ndim == 2:
            w = values_of(others[0]).reshape(*f.inputs[0].shape[1:], -1)
            w = w.transpose(*(axis - 1 for axis in self._order[1:]), 3).reshape(others[0].shape)
            return self._applied(f, [x, self._derive(others[0], f"w_{self._suffix}", w), *others[1:]])
        is_elementwise = f.name in OPERATIONS and OPERATIONS[f.name].compute.__module__ == _elementwise.__name__
        if is_elementwise and not {"axis", "base_axis"} & arguments.keys() and all(x.ndim == 4 for x in inputs):
            return self._applied(f, [*map(self._reordered, inputs)])
        return None

    def _applied(self, f: Function, inputs: Sequence[Variable], **changes: object) -> Modified:
        return self._call_function(f.name, inputs, f.arguments | changes)

    def _reordered(self, x: Variable) -> Variable:
        return x if x in self._moved else F.transpose(x, self._order)

    def _parameter(self, param: Variable, name: str) -> Variable:
        if param.parent is not None or param in self._moved:
            return self._reordered(param)
        return self._derive(param, f"{name}_{self._suffix}", values_of(param).transpose(self._order))


class ChannelLastModifier(_ChannelModifier):
    """From (batch, channels, height, width) to channels last. The new graph takes `inputs_cl`."""

    _order, _suffix = (0, 2, 3, 1), "cl"

    def __init__(self, inputs: Sequence[Variable], inputs_cl: Sequence[Variable] | None = None) -> None:
        super().__init__(inputs, inputs_cl)
        self.inputs_cl = list(self._new_inputs.values())


class ChannelFirstModifier(_ChannelModifier):
    """From channels last to (batch, channels, height, width). The new graph takes `inputs_cf`."""

    _order, _suffix = (0, 3, 1, 2), "cf"

    def __init__(self, inputs: Sequence[Variable], inputs_cf: Sequence[Variable] | None = None) -> None:
        super().__init__(inputs, inputs_cf)
        self.inputs_cf = list(self._new_inputs.values())
