"""Kernels over sliding windows, for pooling and for convolution by columns. Each thread gathers for one element."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from pangrad.backends.cuda.kernels import elements
from pangrad.backends.cuda.kernels.source import Source, blocks_for
from pangrad.backends.cuda.stages import Launch
from pangrad.backends.views import View
from pangrad.core.dtypes import working
from pangrad.core.shapes import dense_strides
from pangrad.ops.windows import Window


@contextmanager
def _each_element(source: Source, out: View) -> Iterator[list[str]]:
    """In the order of its memory."""
    order = out.order
    with source.each_point([out.shape[axis] for axis in order]) as at:
        yield [at[order.index(axis)] for axis in range(out.rank)]


def _finish(source: Source, out: View) -> Launch:
    return source.launch((blocks_for(out.size), 1))


@contextmanager
def _if_inside(source: Source, window: Window, outputs: Sequence[str], taps: Sequence[str]) -> Iterator[list[str]]:
    """The input that a tap of an output reads, unless that is padding."""
    geometry = zip(outputs, taps, window.stride, window.dilation, window.before, strict=True)
    inputs = [source.let(f"{o} * {stride} + {t} * {gap} - {before}") for o, t, stride, gap, before in geometry]
    tests = [f"(u64){at} < (u64){source.number(size)}" for at, size in zip(inputs, window.inputs, strict=True)]
    with source.block(f"if ({' && '.join(tests)})"):
        yield inputs


@contextmanager
def _each_input(source: Source, window: Window, outputs: Sequence[str]) -> Iterator[list[str]]:
    with ExitStack() as loops:
        taps = [f"tap{axis}" for axis in range(len(outputs))]
        for tap, size in zip(taps, window.kernel, strict=True):
            loops.enter_context(source.block(f"for (i64 {tap} = 0; {tap} < {size}; ++{tap})"))
        yield loops.enter_context(_if_inside(source, window, outputs, taps))


@contextmanager
def _each_reader(source: Source, window: Window, inputs: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The outputs whose windows hold an input, and by which tap."""
    outputs, taps = [], []
    with ExitStack() as loops:
        for axis, (size, stride, gap, before) in enumerate(zip(*window[:4], strict=True)):
            padded, reach, output = source.let(f"{inputs[axis]} + {before}"), (size - 1) * gap, f"output{axis}"
            first = f"{padded} > {reach} ? ({padded} - {reach} + {stride - 1}) / {stride} : 0"
            goes_on = f"{output} * {stride} <= {padded} && {output} < {source.number(window.outputs[axis])}"
            loops.enter_context(source.block(f"for (i64 {output} = {first}; {goes_on}; ++{output})"))
            distance = source.let(f"{padded} - {output} * {stride}")
            if gap > 1:
                loops.enter_context(source.block(f"if ({distance} % {gap} == 0)"))
            outputs.append(output)
            taps.append(source.let(f"{distance} / {gap}"))
        yield outputs, taps


def _zero(source: Source, like: View) -> str:
    return source.let("0", elements.value_type(like.dtype))


def _scaled(total: str, scale: float, like: View) -> str:
    return f"{total} * {elements.constant(scale, working(like.dtype))}"


def unfold(columns: View, x: View, window: Window) -> Launch:
    """(batch, channels, *space) -> (batch, channels, *kernel, *outputs)."""
    source, rank = Source(), len(window.kernel)
    with _each_element(source, columns) as at:
        value = _zero(source, x)
        with _if_inside(source, window, at[2 + rank :], at[2 : 2 + rank]) as inputs:
            source.line(f"{value} = {source.load(x, [*at[:2], *inputs])};")
        source.store(columns, at, value)
    return _finish(source, columns)


def fold(out: View, columns: View, window: Window, scale: float = 1.0) -> Launch:
    """The adjoint of `unfold`, times `scale`."""
    source = Source()
    with _each_element(source, out) as at:
        total = _zero(source, columns)
        with _each_reader(source, window, at[2:]) as (outputs, taps):
            source.line(f"{total} += {source.load(columns, [*at[:2], *taps, *outputs])};")
        source.store(out, at, _scaled(total, scale, out))
    return _finish(source, out)


def sum_pool(out: View, x: View, window: Window, scale: float) -> Launch:
    source = Source()
    with _each_element(source, out) as at:
        total = _zero(source, x)
        with _each_input(source, window, at[2:]) as inputs:
            source.line(f"{total} += {source.load(x, [*at[:2], *inputs])};")
        source.store(out, at, _scaled(total, scale, out))
    return _finish(source, out)


def max_pool(out: View, winners: View, x: View, window: Window) -> Launch:
    source = Source()
    with _each_element(source, out) as at:
        best = source.let(elements.constant(float("-inf"), x.dtype), elements.value_type(x.dtype))
        winner = source.let("-1", "int")
        with _each_input(source, window, at[2:]) as inputs:
            value = source.load(x, [*at[:2], *inputs])
            with source.block(f"if ({value} > {best} || {value} != {value} || {winner} < 0)"):
                source.line(f"{best} = {value};")
                source.line(f"{winner} = {source.offset(dense_strides(window.inputs), inputs)};")
        source.store(out, at, best)
        source.store(winners, at, winner)
    return _finish(source, out)


def max_pool_grad(out: View, grad: View, winners: View, window: Window) -> Launch:
    source = Source()
    with _each_element(source, out) as at:
        total, place = _zero(source, grad), source.let(source.offset(dense_strides(window.inputs), at[2:]))
        with (
            _each_reader(source, window, at[2:]) as (outputs, _),
            source.block(f"if ({source.load(winners, [*at[:2], *outputs])} == {place})"),
        ):
            source.line(f"{total} += {source.load(grad, [*at[:2], *outputs])};")
        source.store(out, at, total)
    return _finish(source, out)
