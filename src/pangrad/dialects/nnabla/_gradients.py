"""Gradients as more of the graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._definitions import connect
from pangrad.dialects.nnabla._function import Application, Function, Operation, as_list
from pangrad.dialects.nnabla._passes import Plan
from pangrad.dialects.nnabla._variable import Variable
from pangrad.graph.deferred.steps import on_tape

OutputGradient: TypeAlias = Variable | NdArray | np.ndarray | float | None


@public
def grad(
    outputs: Variable | Sequence[Variable],
    inputs: Variable | Sequence[Variable],
    grad_outputs: OutputGradient | Sequence[OutputGradient] = None,
    persistent_outputs: Sequence[Variable] = (),
    bind_grad_output: bool = False,
) -> list[Variable | None]:
    """Variables for the gradients of `outputs` by `inputs`, or None for an input that needs no gradient.

    With `bind_grad_output`, each shares its data with the gradient of its input.
    """
    outputs, inputs = as_list(outputs), as_list(inputs)
    seeds = grad_outputs if isinstance(grad_outputs, Sequence) else [grad_outputs] * len(outputs)
    for x in (*outputs, *persistent_outputs):
        x.persistent = True
    functions = Plan(outputs).functions
    reached = {x for x in inputs if x.need_grad}
    for function in functions:
        if not reached.isdisjoint(function.inputs):
            reached.update(x for x in function.outputs if x.need_grad)

    parts: dict[Variable, list[Variable]] = {}
    for y, seed in zip(outputs, seeds, strict=True):
        parts.setdefault(y, []).append(_seed(y, seed))

    def total(x: Variable | None) -> Variable | None:
        if x is None or x not in parts:
            return None
        if len(parts[x]) > 1:
            parts[x] = [F.add_n(*parts[x])]
        return parts[x][0]

    for function in reversed(functions):
        grads = [total(y) for y in function.output_slots()]
        places = [place for place, x in enumerate(function.inputs) if x in reached and x.need_grad]
        if places and any(grads):
            for place, part in zip(places, _backward_function(function, grads, places), strict=True):
                parts.setdefault(function.inputs[place], []).append(part)

    results = [total(x) for x in inputs]
    for x, result in zip(inputs, results, strict=True):
        if bind_grad_output and result is not None:
            x.grad = result.apply(persistent=True).data
    return results


def _seed(y: Variable, seed: OutputGradient) -> Variable:
    if seed is None or isinstance(seed, int | float | np.number):
        return F.constant(1 if seed is None else float(seed), y.shape)
    if not isinstance(seed, Variable):
        seed = Variable.from_numpy_array(seed.get_data("r") if isinstance(seed, NdArray) else seed)
    if seed.shape != y.shape:
        raise ShapeError(f"An output of shape {y.shape} was given a gradient of shape {seed.shape}.")
    return seed


def _backward_function(function: Function, grads: Sequence[Variable | None], places: list[int]) -> list[Variable]:
    """A function that repeats `function` on the tape, and goes backward to its inputs at `places`."""
    if not isinstance(function, Application):
        raise UnsupportedError(f"nn.grad through the PythonFunction {function.name} is not supported by pangrad.")
    count = len(function.inputs)
    given = [place for place, grad in enumerate(grads) if grad is not None]

    def compute(*tensors: BaseTensor) -> list[BaseTensor]:
        xs = [on_tape(x) if place in places else x for place, x in enumerate(tensors[:count])]
        ys = function.repeat(xs)
        pairs = [(ys[i], seed) for i, seed in zip(given, tensors[count:], strict=False) if ops.requires_grad(ys[i])]
        sources = [xs[place] for place in places if ops.requires_grad(xs[place])]
        again = any(map(ops.requires_grad, tensors))
        outputs, seeds = [y for y, _ in pairs], [seed for _, seed in pairs]
        found = ops.gradients(outputs, sources, seeds, create_graph=again, allow_unused=True)
        by_input = {id(x): grad for x, grad in zip(sources, found, strict=True) if grad is not None}
        return [by_input[id(xs[i])] if id(xs[i]) in by_input else ops.zeros(ops.shape(xs[i])) for i in places]

    operation = Operation(f"{function.name}Backward", compute, indices=function.operation.indices)
    # The outputs come last, so that the function has run, and drawn, before it is repeated.
    inputs = [*function.inputs, *filter(None, grads), *function.outputs]
    return connect(Application(operation, inputs, {}), shapes=[function.inputs[place].shape for place in places])
