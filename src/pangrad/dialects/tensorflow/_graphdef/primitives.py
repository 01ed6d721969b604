"""Writing an op that has no rule: its body is traced down to the engine's primitives, as for ONNX.

Sizes that the graph doesn't know are found by tracing at several, and `portable` has the operators for what comes out.
"""

from __future__ import annotations

import itertools
import string
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import filled, leaves, mapped
from pangrad.dialects.tensorflow._framework.building import is_variable
from pangrad.dialects.tensorflow._framework.op import Op
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._graphdef import formulas, portable
from pangrad.dialects.tensorflow._graphdef.builder import Unwritable, Wire, is_known
from pangrad.dialects.tensorflow._graphdef.parcels import Parcel
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.export.portable.graph import Graph
from pangrad.export.portable.sampling import FIX_IT, trace_at_several_sizes
from pangrad.export.portable.translation import Translation, translate
from pangrad.graph.tracing import trace

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.writing import Writer

_EXAMPLE_SIZES = (4, 24)  # the second is for an op with windows
_MOST_TIED = 5  # with more unknown sizes than this, only the usual ways of being equal are tried
_LARGEST_TRIAL = 1024
Axis = tuple[int, int]  # the place of an input, and one of its axes


def traced_op(out: Writer, declared: Op, arguments: Sequence[object]) -> tuple[list[Wire], list[tuple[Variable, Wire]]]:
    """The results, and the new value of each variable that changes."""
    flat = leaves(list(arguments))
    if not all(is_known(arguments[place]) for place in declared.attributes):
        raise Unwritable("one of its settings is a tensor.")
    if any(isinstance(x, Parcel) for x in flat):
        raise Unwritable("it takes a Python object.")
    if any(isinstance(x, Wire) and x.dtype.numpy.hasobject for x in flat):
        raise Unwritable("it works on strings, in Python.")
    variables = [x for x in flat if is_variable(x)]
    if declared.stateful and not variables:
        raise Unwritable("it draws at random, or has effects in Python.")
    places = [place for place, x in enumerate(flat) if is_variable(x) or (isinstance(x, Wire) and _varies(x))]
    inputs = [out.wire(flat[place]) for place in places]

    def function(*tensors: Tensor) -> list[Tensor]:
        given = [from_array(x.value) if isinstance(x, Wire) and not _varies(x) else x for x in flat]
        for place, x in zip(places, tensors, strict=True):
            given[place] = _stand_in(flat[place], x) if is_variable(flat[place]) else x
        results = leaves(declared.apply(filled(list(arguments), given)))
        if not all(x is None or isinstance(x, BaseTensor) for x in results):
            raise UnsupportedError("It gives strings or Python objects.")
        return [*(x for x in results if x is not None), *(x._tensor for x in given if is_variable(x))]

    key = repr((declared.key, mapped(_described, list(arguments))))
    results = traced_function(out, function, inputs, key)
    count = len(results) - len(variables)
    before = [x for place, x in zip(places, inputs, strict=True) if is_variable(flat[place])]
    changes = zip(variables, before, results[count:], strict=True)
    return results[:count], [(variable, new) for variable, old, new in changes if new is not out.block.local(old)]


def traced_function(out: Writer, function: Callable[..., object], inputs: Sequence[Wire], key: str) -> list[Wire]:
    """`key` says all that the course of the function depends on."""
    if not inputs:
        try:
            return [out.tensor(x.array.copy()) for x in trace(function, []).outputs]  # the trace owns the memory
        except formulas.REFUSALS as error:
            raise Unwritable(f"tracing it gave: {error}") from None
    if key not in out.formulas:
        out.formulas[key] = formulas.formulas_of(function, inputs) or _translated(function, inputs)
    found = out.formulas[key]
    return (portable.written if isinstance(found, Translation) else formulas.written)(out, found, inputs)


def _varies(x: Wire) -> bool:
    """A constant of floats counts too, since a gradient may be taken by it."""
    return x.value is None or x.dtype.is_floating


def _described(x: object) -> object:
    if isinstance(x, Wire):
        return f"{x.dtype.name}{x.shape}" if _varies(x) else repr((x.shape, x.dtype.name, x.value.tobytes()))  # type: ignore[union-attr]
    return f"variable {x.dtype.name}{x.shape}" if is_variable(x) else x


def _stand_in(variable: Variable, tensor: Tensor) -> Variable:
    twin = object.__new__(Variable)
    vars(twin).update(vars(variable), _graph=None, _memory=tensor, _shape=tensor.shape, _differentiable=False)
    return twin


def _partitions(axes: Sequence[Axis]) -> Iterator[list[list[Axis]]]:
    if not axes:
        yield []
        return
    for rest in _partitions(axes[1:]):
        yield [[axes[0]], *rest]
        for place in range(len(rest)):
            yield [*rest[:place], [axes[0], *rest[place]], *rest[place + 1 :]]


def _ties(inputs: Sequence[Wire]) -> list[list[list[Axis]]]:
    """The ways in which unknown sizes may have to be equal, those that ask the least first."""
    axes = [(place, axis) for place, x in enumerate(inputs) for axis, size in enumerate(x.sizes) if size is None]
    if len(axes) <= _MOST_TIED:
        return sorted(_partitions(axes), key=len, reverse=True)
    orders: list[Callable[[Axis], Any]] = [lambda x: x, lambda x: x[1], lambda x: inputs[x[0]].rank - x[1]]
    return [[list(group) for _, group in itertools.groupby(sorted(axes, key=by), by)] for by in orders]


def _translated(function: Callable[..., object], inputs: Sequence[Wire]) -> Translation:
    names, reasons = [f"input_{place}" for place in range(len(inputs))], []
    for size, groups in itertools.product(_EXAMPLE_SIZES, _ties(inputs)):
        free: dict[str, dict[int, str]] = {name: {} for name in names}
        for label, group in zip(string.ascii_letters, groups, strict=False):
            for place, axis in group:
                free[names[place]][axis] = label
        examples = [formulas.example([size if n is None else n for n in x.sizes], x.dtype) for x in inputs]
        try:
            with np.errstate(all="ignore"):
                samples = trace_at_several_sizes(function, examples, names, free)
                # One graph must also serve where the body may decide otherwise, and at a size well beyond the trials.
                others = [{name: other} for name, other, _ in samples.turning_points if 1 < other <= _LARGEST_TRIAL]
                others += [{name: 3 * size + 1} for name in samples.usual]
                traces = [*samples.traces, *map(samples.trace_at, others)]
        except formulas.REFUSALS as error:
            reasons.append(str(error))
            continue
        try:
            return translate(samples._replace(traces=traces), (), Graph(portable.OPSET))
        except UnsupportedError as error:
            reasons.insert(0, str(error).replace("ONNX form", "portable form").removesuffix(FIX_IT))
            break
    raise Unwritable(f"tracing it gave: {reasons[0]}")
