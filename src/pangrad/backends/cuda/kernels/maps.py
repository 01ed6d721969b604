"""Maps as kernels. The order of a sum depends on shapes alone, and nothing is added atomically, so bits repeat."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad.backends.cuda.kernels import elements
from pangrad.backends.cuda.kernels.source import THREADS, Source, blocks_for
from pangrad.backends.cuda.stages import Launch
from pangrad.backends.maps import Map, Output, identity
from pangrad.backends.views import View, temporary
from pangrad.core.dtypes import working
from pangrad.ops import expr
from pangrad.ops.expr import Expr

_WARP = 32
_AMPLE_BLOCKS = 1024  # that keep any GPU busy
_LEAST_STEPS = 16  # of each thread, for a reduction to be split among blocks


def launches_of(stage: Map) -> list[Launch]:
    stage = stage.merged()
    if stage.reduced:
        return _reduction(stage, stage.reduced)
    source = Source()
    with source.each_point(stage.shape) as at:
        for output, value in zip(stage.outputs, _values(source, stage, at), strict=True):
            source.store(output.view, at, value)
    return [source.launch((blocks_for(math.prod(stage.shape)), 1), origins=stage.origins)]


def _values(source: Source, stage: Map, at: Sequence[str]) -> list[str]:
    names: dict[Expr, str] = {}
    for node in expr.walk(output.value for output in stage.outputs):
        if node.op == "input":
            names[node] = source.load(stage.inputs[node.value], at)
        else:
            value = elements.computed(node, [names[arg] for arg in node.args])
            names[node] = source.let(value, f"const {elements.value_type(node.dtype)}")
    return [names[output.value] for output in stage.outputs]


def _power_of_two(count: int, most: int) -> int:
    return min(1 << (count - 1).bit_length(), most)


def _reduction(stage: Map, reduced: tuple[int, ...]) -> list[Launch]:
    """A block's threads are `lanes` to each of several results. Neighbouring threads read neighbouring memory."""
    kept = [axis for axis in range(len(stage.shape)) if axis not in reduced]
    kept_shape, reduced_shape = ([stage.shape[axis] for axis in axes] for axes in (kept, reduced))
    results, terms = math.prod(kept_shape), math.prod(reduced_shape)
    along_rows = reduced[-1] == len(stage.shape) - 1
    lanes = _power_of_two(-(-terms // 4), THREADS if along_rows else THREADS // _power_of_two(results, _WARP))
    blocks = -(-results // (THREADS // lanes))
    parts = max(1, min(_AMPLE_BLOCKS // blocks, terms // (lanes * _LEAST_STEPS)))

    source = Source()
    width, abreast = source.number(lanes), source.number(THREADS // lanes)
    lane = source.let(f"threadIdx.x % (unsigned){width}" if along_rows else f"threadIdx.x / (unsigned){abreast}")
    place = f"threadIdx.x / (unsigned){width}" if along_rows else f"threadIdx.x % (unsigned){abreast}"
    result = source.let(f"blockIdx.x * {abreast} + {place}")
    exists = source.let(f"{result} < {source.number(results)}", "const bool")
    kept_at = source.coordinates(result, kept_shape)
    reducing = [output for output in stage.outputs if output.combine]
    totals = {output: _start(source, output) for output in reducing}

    first, step = f"blockIdx.y * {width} + {lane}", f"gridDim.y * {width}"
    with source.block(f"for (i64 term = {first}; {exists} && term < {source.number(terms)}; term += {step})"):
        by_axis = dict(zip((*kept, *reduced), (*kept_at, *source.coordinates("term", reduced_shape)), strict=True))
        at = [by_axis[axis] for axis in sorted(by_axis)]
        for output, value in zip(stage.outputs, _values(source, stage, at), strict=True):
            if output.combine:
                source.line(f"{totals[output]} = {_combined(output, totals[output], value)};")
            else:
                source.store(output.view, at, value)
    _fold_lanes(source, totals, lane, width, "1" if along_rows else abreast)

    targets = [output.view.permute(kept).insert(0) for output in reducing]
    partials = [temporary((parts, *kept_shape), view.dtype) for view in targets] if parts > 1 else targets
    with source.block(f"if ({exists} && {lane} == 0)"):
        for view, total in zip(partials, totals.values(), strict=True):
            source.store(view, ["blockIdx.y", *kept_at], total)
    launch = source.launch((blocks, parts), origins=stage.origins)
    return [launch, *launches_of(_finishing(reducing, partials, targets, stage.origins))] if parts > 1 else [launch]


def _start(source: Source, output: Output) -> str:
    dtype = output.value.dtype
    first = identity(output.combine or "", working(dtype))
    return source.let(elements.constant(first, dtype), elements.value_type(dtype))


def _combined(output: Output, a: str, b: str) -> str:
    dtype = output.value.dtype
    return f"({elements.value_type(dtype)})({elements.operation(output.combine or '', dtype, (a, b))})"


def _fold_lanes(source: Source, totals: dict[Output, str], lane: str, lanes: str, neighbour: str) -> None:
    """Pairwise, so that the first lane ends with each result."""
    for output, total in totals.items():
        source.line(f"__shared__ {elements.value_type(output.value.dtype)} all_{total}[{THREADS}];")
    with source.block(f"for (int half = {lanes} / 2; half > 0; half /= 2)"):
        with source.block(f"if ({lane} >= half && {lane} < 2 * half)"):
            for total in totals.values():
                source.line(f"all_{total}[threadIdx.x] = {total};")
        source.line("__syncthreads();")
        with source.block(f"if ({lane} < half)"):
            for output, total in totals.items():
                source.line(f"{total} = {_combined(output, total, f'all_{total}[threadIdx.x + half * {neighbour}]')};")


def _finishing(
    reducing: Sequence[Output], partials: Sequence[View], targets: Sequence[View], origins: tuple[int, ...]
) -> Map:
    outputs = [
        Output(target.broadcast(partial.shape), expr.input_of(place, partial.dtype), output.combine)
        for place, (output, partial, target) in enumerate(zip(reducing, partials, targets, strict=True))
    ]
    return Map(tuple(partials), tuple(outputs), origins)
