"""The loops of a network in NNabla's files, written out: each turn gets its own functions, variables and parameters.

What lies in loops lists their names as `repeat_id`. In the turn `i` of the loop `r`, a name's `{r}` becomes `[i]`, and
a name without one gains `_r[i]`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

from pangrad.formats.prototext import Message

__all__ = ["unrolled"]

MAX_ENTRIES = 200_000
Turn = Sequence[tuple[str, int]]  # of each loop, from the outermost


def unrolled(network: Message) -> Message:
    """Raises ValueError or a LookupError if the network makes no sense."""
    loops = {loop["id"][0]: loop.get("times", [0])[0] for loop in network.get("repeat_info", ())}
    if not loops:
        return network
    variables, functions = network.get("variable", []), network.get("function", [])
    count = sum(math.prod(abs(loops[name]) for name in x.get("repeat_id", ())) for x in variables + functions)
    if max(count, *loops.values()) > MAX_ENTRIES:
        raise ValueError(f"its loops make more than the limit of {MAX_ENTRIES} functions and variables")

    def turns(entry: Message) -> Iterator[Turn]:
        return itertools.product(*([(name, i) for i in range(loops[name])] for name in entry.get("repeat_id", ())))

    declared = {_named(x["name"][0], turn): x for x in variables for turn in turns(x)}
    written = [_function_in(turn, function, loops, declared) for function in functions for turn in turns(function)]
    return {
        **{field: values for field, values in network.items() if field != "repeat_info"},
        "variable": [{**x, "name": [name]} for name, x in declared.items()],
        "function": [function for function in written if function],
    }


def _suffix(turn: Turn) -> str:
    return "".join(f"_{loop}[{i}]" for loop, i in turn)


def _named(name: str, turn: Turn) -> str:
    for loop, i in turn:
        name = name.replace(f"{{{loop}}}", f"[{i}]") if f"{{{loop}}}" in name else f"{name}_{loop}[{i}]"
    return name


def _function_in(turn: Turn, function: Message, loops: dict[str, int], declared: dict[str, Message]) -> Message | None:
    def seen(name: str) -> str:
        """A variable of this loop, or else of one around it."""
        return next(filter(declared.__contains__, (_named(name, turn[:end]) for end in range(len(turn), -1, -1))), name)

    def of_each_turn(name: str, around: Turn, loop: str) -> list[str]:
        return [_named(name, [*around, (loop, i)]) for i in range(loops[loop])]

    (kind,), inputs, outputs = function["type"], function.get("input", []), function["output"]
    settings = (function.get("repeat_param") or function.get("recurrent_param") or [{}])[0]
    fields: Message = {"name": [function["name"][0] + _suffix(turn)], "output": [seen(name) for name in outputs]}
    axis = [{"axis": settings.get("axis", [0])}]
    if kind in ("RepeatStart", "Delay"):
        first, carried = inputs if kind == "RepeatStart" else inputs[::-1]
        *outer, (loop, i) = turn
        source = _named(carried, [*outer, (loop, i - 1)]) if i else seen(first)
        return {**fields, "type": ["Identity"], "input": [source]}
    if kind == "RepeatEnd":
        return {**fields, "type": ["Identity"], "input": of_each_turn(inputs[0], turn, settings["repeat_id"][0])[-1:]}
    if kind == "RecurrentOutput":
        steps = of_each_turn(inputs[0], turn, settings["repeat_id"][0])
        return {**fields, "type": ["Stack"], "input": steps, "stack_param": axis}
    if kind == "RecurrentInput":
        *outer, (loop, i) = turn
        if i:
            return None
        steps = of_each_turn(outputs[0], outer, loop)
        return {**fields, "type": ["Split"], "input": [seen(inputs[0])], "output": steps, "split_param": axis}
    return {**function, **fields, "input": [seen(name) for name in inputs]}
