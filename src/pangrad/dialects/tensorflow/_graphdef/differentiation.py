"""Gradients as steps of TensorFlow's own ops, found by going backward over those of the values.

The gradient by a variable's handle is that by its value, and the one by a tensor list is its elements', stacked.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import constant, convert_to_tensor
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef import formulas
from pangrad.dialects.tensorflow._graphdef.builder import ARGUMENT, Block, Builder, Step, Unwritable, Wire, needed_steps
from pangrad.dialects.tensorflow._graphdef.signatures import signature_of
from pangrad.dialects.tensorflow._graphdef.table import OPS, attributes_taken
from pangrad.dialects.tensorflow._runtime.tape import GradientTape
from pangrad.ops import expr


def _is_smooth(x: Wire) -> bool:
    return (x.held or x.dtype).is_floating


def zeros_for(out: Builder, x: Wire) -> Wire:
    if x.dtype is dtypes.resource:
        x = out.op("ReadVariableOp", x, dtype=x.held)
    elif x.dtype is dtypes.variant:
        x = out.op("TensorListStack", x, -1, element_dtype=x.held)
    zeros: Wire = out.op("ZerosLike", x)
    return zeros


def summed_to(out: Builder, grad: Wire, x: Wire, others: Sequence[Wire] = ()) -> Wire:
    """The gradient by `x`, which was broadcast against the `others`."""
    if x.shape == ():
        return out.op("Sum", out.op("Reshape", grad, [-1]), 0)
    fixed = x.shape is not None and None not in x.shape
    if others and all(other is x or other.shape == () or (fixed and other.shape == x.shape) for other in others):
        return grad
    if x.shape is not None and None not in x.shape:
        sizes = [out.size(grad, axis) if size == 1 else size for axis, size in enumerate(x.shape, -x.rank)]
        rows = out.op("Reshape", grad, [-1, *sizes])
        return reshaped_like(out, out.op("Sum", rows, [0, *(n + 1 for n, size in enumerate(x.shape) if size == 1)]), x)
    axes, _ = out.op("BroadcastGradientArgs", out.shape(x), out.shape(grad))
    return reshaped_like(out, out.op("Sum", grad, axes), x)


def reshaped_like(out: Builder, grad: Wire, x: Wire) -> Wire:
    return out.op("Reshape", grad, out.shape(x)).like(x)


def backward(
    out: Builder,
    ys: Sequence[Wire],
    seeds: Sequence[Wire | None],
    xs: Sequence[Wire],
    fence: Collection[Wire] = (),
    home: Block | None = None,
) -> list[Wire | None]:
    """The gradients of the sum of `ys`, each weighted by its seed or else by ones. None where there is no path.

    The paths lie in `home`, which is the current block unless it is one around that.
    """
    ys = [(home or out.block).local(y) for y in ys]
    steps, reached = [], set(xs)
    for step in needed_steps((y.step for y in ys), lambda _: False):
        if step.kind != "StopGradient" and any(x in reached and _is_smooth(x) for x in step.inputs):
            steps.append(step)
            reached.update(step.outputs)
    parts: dict[Wire, list[Wire]] = {}
    for y, seed in zip(ys, seeds, strict=True):
        if seed is None:
            seed = out.op("OnesLike", y)
        elif y.held is None and seed.shape is not None and (seed.shape != y.shape or None in seed.shape):
            seed = out.op("BroadcastTo", seed, out.shape(y))
        parts.setdefault(y, []).append(seed)

    def total(x: Wire) -> Wire | None:
        if x in parts and len(parts[x]) > 1:
            parts[x] = [out.op("AddN", parts[x])]
        if x in parts and x.held is None and x.shape is not None and parts[x][0].step.kind != ARGUMENT:
            parts[x][0].shape = parts[x][0].shape or x.shape
        return parts[x][0] if x in parts else None

    for step in reversed(steps):
        grads = [None if y in fence else total(y) for y in step.outputs]
        if any(grad is not None for grad in grads):
            wanted = [x in reached and _is_smooth(x) for x in step.inputs]
            for x, want, grad in zip(step.inputs, wanted, _pulled_back(out, step, grads, wanted), strict=False):
                if want and grad is not None:
                    parts.setdefault(x, []).append(grad)
    return [total(x) for x in xs]


def _pulled_back(out: Builder, step: Step, grads: list[Wire | None], wanted: list[bool]) -> Sequence[Wire | None]:
    if step.kind in ("If", "While"):
        return (_of_branch if step.kind == "If" else _of_loop)(out, step, grads, wanted)
    if step.kind == "PreventGradient":
        raise Unwritable("it goes through a custom gradient.")
    if step.writes:
        return []
    rule = OPS[step.kind].gradient
    found = _by_the_engine(out, step, grads, wanted) if rule is None else rule(out, step, *grads)
    return found if isinstance(found, list) else [found]


def pulled_back(function: Callable[[Any], Any], x: Tensor | list[Tensor], grad: Tensor | list[Tensor]) -> Any:
    """In the dialect's ops, the gradient by `x` from that of `function(x)`."""
    with GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x, grad)


def _by_the_engine(out: Any, step: Step, grads: list[Wire | None], wanted: list[bool]) -> list[Wire | None]:
    """The derivative of the op's formula or, if it has none, the primitives of its backward pass."""
    signature, key = signature_of(step.kind), repr((step.kind, step.attributes))
    if signature.stateful or any(x.dtype.numpy.hasobject for x in step.inputs):
        raise Unwritable(f"it needs the gradient of {step.kind}.")
    taken = attributes_taken(OPS[step.kind].read)
    settings = {name: x for name, x in step.attributes.items() if taken is None or name in taken}
    read = functools.partial(OPS[step.kind].read, **settings)
    if key not in out.formulas:
        out.formulas[key] = formulas.formulas_of(read, [Wire(step, 0, x.dtype) for x in step.inputs])
    if len(out.formulas[key] or ()) == len(step.outputs) == 1:
        return _of_formula(out, step, out.formulas[key][0], grads[0], wanted)
    varying = [x for x in step.inputs if x.value is None or _is_smooth(x)]
    places = [place for place, grad in enumerate(grads) if grad is not None]

    def gradients(*tensors: Tensor) -> list[Tensor]:
        given = dict(zip(varying, tensors, strict=False))
        sources = [given[x] for x, want in zip(step.inputs, wanted, strict=True) if want]

        def results(_: Sequence[Tensor]) -> list[Tensor]:
            outputs = nest.flatten(
                read(*(given[x] if x in given else constant(np.asarray(x.value)) for x in step.inputs))
            )
            return [outputs[place] for place in places]

        with ops.enable_grad():
            found = pulled_back(results, sources, list(tensors[len(varying) :]))
        if any(x is None for x in found):
            raise UnsupportedError("The op has none.")
        return list(map(convert_to_tensor, found))

    inputs = [*varying, *filter(None, grads)]
    key += repr(
        [wanted, places, [(x.shape, x.value is None or _is_smooth(x) or x.value.tolist()) for x in step.inputs]]
    )
    try:
        found = iter(out.traced_function(gradients, inputs, key))
    except Unwritable as error:
        raise Unwritable(f"it needs the gradient of {step.kind}, and {error}") from None
    # An input that is given twice has one gradient.
    slopes = [next(found) if want else None for want in wanted]
    return [
        slope if step.inputs.index(x) == place else None
        for place, (x, slope) in enumerate(zip(step.inputs, slopes, strict=True))
    ]


def _of_formula(out: Builder, step: Step, root: expr.Expr, grad: Any, wanted: list[bool]) -> list[Wire | None]:
    seed, result = (expr.input_of(len(step.inputs) + place, root.dtype) for place in (0, 1))
    slopes, found = expr.gradients(root, seed), list[Wire | None]()
    for place, x in enumerate(step.inputs):
        slope = slopes.get(expr.input_of(place, x.dtype.numpy)) if wanted[place] else None
        if slope is None:
            found.append(None)
            continue
        reused = {root: result} if root.args else {}
        (spread,) = formulas.written(out, expr.substitute([slope], reused), [*step.inputs, grad, step.outputs[0]])
        found.append(summed_to(out, spread, x, step.inputs) if len(step.inputs) > 1 else spread)
    return found


def _replayed(out: Builder, block: Block, arguments: Sequence[Wire]) -> list[Wire]:
    """The results of a function's steps, made again in the current block and without their effects."""
    wires = {old: out.block.local(new) for old, new in zip(block.arguments, arguments, strict=True)}
    twins: dict[Step, Step] = {}
    for step in needed_steps((x.step for x in block.results), lambda control: control.kind == "LookupTableImportV2"):
        if step.writes:
            raise Unwritable("it goes through a branch or loop inside another, which changes a variable.")
        if step.kind != ARGUMENT:
            with out.after(*(twins[each] for each in step.controls if each in twins)):
                types = [x.dtype for x in step.outputs]
                twins[step] = out.add(step.kind, [wires[x] for x in step.inputs], step.attributes, types)
            for old, new in zip(step.outputs, twins[step].outputs, strict=True):
                wires[old], new.value = new.like(old), old.value
    return [wires[x] for x in block.results]


def _through(
    out: Builder, block: Block, arguments: Sequence[Wire], grads: Sequence[Wire | None], places: Sequence[int]
) -> list[Wire]:
    """The gradients by the arguments at some places, from those of the results."""
    arguments = [out.op("Identity", x).like(x) for x in arguments]
    results = _replayed(out, block, arguments)
    pairs = [(y, grad) for y, grad in zip(results, grads, strict=False) if grad is not None]
    xs = [arguments[place] for place in places]
    found = backward(out, [y for y, _ in pairs], [grad for _, grad in pairs], xs)
    return [zeros_for(out, x) if grad is None else grad for x, grad in zip(xs, found, strict=True)]


def _of_branch(out: Builder, step: Step, grads: list[Wire | None], wanted: list[bool]) -> list[Wire | None]:
    condition, *inputs = step.inputs
    places = [place for place, want in enumerate(wanted[1:]) if want]
    yes, no = (
        functools.partial(_through, out, step.attributes[side], inputs, grads, places)
        for side in ("then_branch", "else_branch")
    )
    found = dict(zip(places, out.cond(condition, yes, no), strict=True))
    return [None, *map(found.get, range(len(inputs)))]


def _require_only_written(body: Block, items: Wire) -> None:
    forms = {items}
    for step in body.steps:
        if not forms.isdisjoint(step.inputs):
            if step.kind not in ("Identity", "IdentityN", "TensorListSetItem"):
                raise Unwritable("it goes through a loop that reads the TensorArray that it writes, or lets it grow.")
            forms.update(x for x in step.outputs if x.dtype is dtypes.variant)


def _of_loop(out: Builder, step: Step, grads: list[Wire | None], wanted: list[bool]) -> list[Wire | None]:
    """The loop runs again to keep each turn's state, and then another goes over those from the last to the first."""
    body: Block = step.attributes["body"]
    count, turns = len(body.parameters), step.outputs[0]
    kept = [place for place in range(2, count) if step.inputs[place].dtype is not dtypes.variant]
    for place in sorted(set(range(2, count)) - set(kept)):
        _require_only_written(body, body.parameters[place])
    shapes = [body.parameters[place].shape for place in kept]

    def arguments(turn: Wire, state: Sequence[Wire]) -> list[Wire]:
        given = {0: turn} | dict(zip(kept, state, strict=True))
        return [given.get(place, x) for place, x in enumerate(step.inputs)]

    def remember(turn: Wire, *carried: Wire) -> list[Wire]:
        state, stacks = carried[: len(kept)], carried[len(kept) :]
        results = _replayed(out, body, arguments(turn, state))
        grown = [out.op("TensorListSetItem", stack, turn, x) for stack, x in zip(stacks, state, strict=True)]
        return [*(results[place] for place in kept), *grown]

    start = [step.inputs[place] for place in kept]
    empty = [out.op("TensorListReserve", -1, turns, element_dtype=x.dtype) for x in start]
    stacks = out.loop(lambda turn, *_: turn < turns, remember, [*start, *empty], shapes + [None] * len(kept))

    carried = [x for x in range(2, count) if _is_smooth(step.inputs[x]) and (x in kept or grads[x] is not None)]
    captured = [place for place in range(count, len(wanted)) if wanted[place]]

    def retreat(back: Wire, *sums: Wire) -> list[Wire]:
        turn = turns - 1 - back
        state = [
            out.op("TensorListGetItem", stack, turn, -1, element_dtype=x.dtype).like(body.parameters[place])
            for stack, x, place in zip(stacks[len(kept) :], start, kept, strict=True)
        ]
        flowing = dict(zip(carried, sums, strict=False))
        found = _through(out, body, arguments(turn, state), [*map(flowing.get, range(count))], carried + captured)
        return found[: len(carried)] + [a + b for a, b in zip(sums[len(carried) :], found[len(carried) :], strict=True)]

    first = [grads[place] or zeros_for(out, step.outputs[place]) for place in carried]
    first += [zeros_for(out, step.inputs[place]) for place in captured]
    shapes = [x.shape if x.held is None else None for x in map(body.arguments.__getitem__, carried + captured)]
    last = dict(zip(carried + captured, out.loop(lambda back, *_: back < turns, retreat, first, shapes), strict=True))
    return [*map(last.get, range(len(wanted)))]
