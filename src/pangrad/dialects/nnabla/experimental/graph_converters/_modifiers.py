"""Modifiers that look at one function at a time."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from pangrad.dialects.kit import hints
from pangrad.dialects.nnabla._function import Function
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.experimental.graph_converters.graph_converter import FunctionModifier, Modified, values_of

_WEIGHTED = ("Convolution", "Deconvolution", "DepthwiseConvolution", "DepthwiseDeconvolution", "Affine")


class BatchNormBatchStatModifier(FunctionModifier):
    """Makes batch normalization use its running statistics."""

    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        if f.name not in ("BatchNormalization", "SyncBatchNormalization"):
            return None
        settings = {name: f.arguments[name] for name in ("axes", "decay_rate", "eps")}
        return self._call_function("BatchNormalization", inputs, settings | {"batch_stat": False})


class RemoveFunctionModifier(FunctionModifier):
    """Passes by the functions of these types, such as "Dropout"."""

    def __init__(self, rm_funcs: Collection[str] = ()) -> None:
        super().__init__()
        self._removed = rm_funcs

    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        return inputs[0] if f.name in self._removed else None


class TestModeModifier(BatchNormBatchStatModifier, RemoveFunctionModifier):
    """For inference: running statistics, and no functions of the types `rm_funcs`."""

    __test__ = False  # or pytest would collect it wherever it is imported

    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        return RemoveFunctionModifier.modify(self, f, inputs) or super().modify(f, inputs)


class IdentityModifier(FunctionModifier):
    """Copies a graph, with the keys of `inputs` replaced by their values."""

    def __init__(self, inputs: Mapping[Variable, Variable] | None = None, copy_value: bool = False) -> None:
        super().__init__()
        self._replacements, self._copies_values = inputs or {}, copy_value

    def _copy_of(self, x: Variable) -> Variable:
        if x.parent is not None or x not in self._replacements:
            return super()._copy_of(x)
        new = self._replacements[x]
        if self._copies_values:
            if new.shape != x.shape:
                raise ValueError(f"With copy_value, an input of shape {x.shape} can't become one of {new.shape}.")
            new.d, new.g = x.d, x.g
        return new


class NoGradModifier(FunctionModifier):
    """Lets no gradient reach the current scope's parameters."""

    def _copy_of(self, x: Variable) -> Variable:
        return super()._copy_of(x) if self._name_of(x) is None else x.get_unlinked_variable(False)


class FusedBatchNormalizationModifier(FunctionModifier):
    """Only copies the graph: a batch normalization is always fused with the sum and activation that follow it."""


class UnfusedBatchNormalizationModifier(FunctionModifier):
    """Only copies the graph, which holds a fused batch normalization as its separate functions already."""


class PruningModifier(FunctionModifier):
    """Zeroes each output channel whose weights' squares add up to no more than `pruning_threshold`."""

    @hints("channel_last")  # each function says so itself
    def __init__(
        self, pruning_threshold: float, functions_to_prune: Collection[str] = _WEIGHTED, channel_last: bool = False
    ) -> None:
        super().__init__()
        self._threshold, self._pruned = pruning_threshold, set(functions_to_prune) & set(_WEIGHTED)

    def modify(self, f: Function, inputs: list[Variable]) -> Modified:
        if f.name not in self._pruned:
            return None
        x, w, *bias = inputs
        channels = {"Affine": 1, "Deconvolution": w.ndim - 1 if f.arguments.get("channel_last") else 1}.get(f.name, 0)
        others = tuple(axis for axis in range(w.ndim) if axis != channels)
        kept = np.square(values_of(w)).sum(others, keepdims=True) > self._threshold
        bias = [self._derive(b, "b-pruned", values_of(b) * kept.ravel()) for b in bias]
        return self._modify_as_same(f, [x, self._derive(w, "w-pruned", values_of(w) * kept), *bias])
