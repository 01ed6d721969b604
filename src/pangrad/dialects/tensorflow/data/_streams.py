"""The rarer steps of a pipeline, as generators of flat elements. Each passes a Failure on, and goes on after it."""

from __future__ import annotations

import bisect
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import SupportsInt, TypeAlias

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow.data._elements import Element, Failure, Item, attempted, tensor_around
from pangrad.dialects.tensorflow.errors import FailedPreconditionError, InvalidArgumentError
from pangrad.ops.random import Generator

Function: TypeAlias = Callable[[Element], Element]
Keyed: TypeAlias = Iterable[tuple[Element, Item]]  # each element with what a function made of it
_DRAWS_AT_ONCE = 256


def scanned(elements: Iterable[Item], state: Element, function: Function) -> Iterator[Item]:
    """`function` takes the state and an element, and gives the next state and then an output."""
    for element in elements:
        result: Item = element if type(element) is Failure else attempted(function, (*state, *element))
        if type(result) is not Failure:
            state, result = result[: len(state)], result[len(state) :]
        yield result


def distinct(elements: Iterable[Item]) -> Iterator[Item]:
    seen = set()
    for element in elements:
        if type(element) is Failure:
            yield element
        elif (key := tuple(element[0]._peek().ravel().tolist())) not in seen:
            seen.add(key)
            yield element


def without_failures(elements: Iterable[Item], warn: bool) -> Iterator[Item]:
    for element in elements:
        if type(element) is not Failure:
            yield element
        elif warn:
            logging.getLogger("tensorflow").warning("Error raised with error message %s", element.error)


def windows_by_key(
    keyed: Keyed,
    size_for: Callable[[Element], Sequence[SupportsInt]],
    reduced: Callable[[Element, list[Element]], Iterable[Item]],
) -> Iterator[Item]:
    """What `reduced` makes of each window as it fills and, in the order of their keys, of those left at the end."""
    windows: dict[int, tuple[Element, int, list[Element]]] = {}
    for element, key in keyed:
        if type(key) is Failure:
            yield key
            continue
        if (number := int(key[0])) not in windows:
            if (size := int(size_for(key)[0])) < 1:
                yield Failure(InvalidArgumentError(f"Window size must be greater than zero, but got {size}."))
                continue
            windows[number] = key, size, []
        _, size, window = windows[number]
        window.append(element)
        if len(window) == size:
            yield from reduced(key, window)
            windows[number] = key, size, []
    for _, (key, _, window) in sorted(windows.items()):
        yield from reduced(key, window) if window else ()


def reduced_by_key(keyed: Keyed, start: Function, fold: Function, end: Function) -> Iterator[Item]:
    states: dict[int, Element] = {}
    for element, key in keyed:
        if type(key) is Failure:
            yield key
        else:
            states[int(key[0])] = fold((*(states.get(int(key[0])) or start(key)), *element))
    yield from (end(states[number]) for number in sorted(states))


def chosen(sources: Sequence[Iterable[Item]], choices: Iterable[Item], stop_on_empty: bool) -> Iterator[Item]:
    streams: list[Iterator[Item] | None] = list(map(iter, sources))
    for choice in choices:
        if type(choice) is Failure:
            yield choice
        elif not 0 <= (place := int(choice[0])) < len(streams):
            yield Failure(InvalidArgumentError(f"Selector index out of range: {place} >= {len(streams)}"))
        elif (stream := streams[place]) is not None and (element := next(stream, None)) is not None:
            yield element
        else:
            streams[place] = None
            if stop_on_empty or not any(streams):
                return


def _uniform_draws(seed: int) -> Iterator[float]:
    generator = Generator(seed)
    while True:
        yield from generator.uniform((_DRAWS_AT_ONCE,), np.dtype(np.float64)).tolist()


def random_numbers(seed: int) -> Iterator[Element]:
    return ((from_array(int(draw * 2**32), dtypes.int64),) for draw in _uniform_draws(seed))


def sampled(
    sources: Sequence[Iterable[Item]], weights: Iterable[Item], seed: int, stop_on_empty: bool
) -> Iterator[Item]:
    """`weights` has an element for each draw. A source that has ended has no weight any more."""
    streams, is_open = list(map(iter, sources)), np.ones(len(sources))
    for given, draw in zip(weights, _uniform_draws(seed), strict=False):
        if type(given) is Failure:
            yield given
            continue
        totals = np.cumsum(given[0]._peek() * is_open).tolist()
        if not totals[-1] > 0:
            return
        place = bisect.bisect_right(totals, draw * totals[-1])
        if (element := next(streams[place], None)) is not None:
            yield element
        elif stop_on_empty:
            return
        else:
            is_open[place] = 0


def resampled(classed: Keyed, target: np.ndarray, initial: Tensor | None, seed: int) -> Iterator[Item]:
    """Two passes take turns at random: one gives every element, and the other those of the classes that are too rare.

    Without the `initial` distribution, it is estimated from the elements so far and ten more of each class.
    """
    counts = np.full(len(target), 10.0) if initial is None else np.array(initial, float)
    draws = _uniform_draws(seed)

    def ratios() -> np.ndarray:
        return target * counts.sum() / np.maximum(counts, np.finfo(np.float32).tiny)

    def is_kept(pair: tuple[Element, Item]) -> bool:
        if type(pair[1]) is Failure:
            return True
        excess = ratios() - ratios().min()
        return bool(next(draws) * excess.max() < excess[int(pair[1][0])])

    every, rare = iter(classed), filter(is_kept, classed)
    while pair := next(every if (is_plain := next(draws) < ratios().min()) else rare, None):
        element, found = pair
        if is_plain and initial is None and type(found) is not Failure:
            counts[int(found[0])] += 1
        yield found if type(found) is Failure else (*found, *element)


def counted(elements: Iterable[Item], expected: float) -> Iterator[Item]:
    count = 0
    for element in elements:
        count += type(element) is not Failure
        if count > expected:
            break
        yield element
    if count != expected:
        found = f"at least {count}" if count > expected else f"only {count}"
        yield Failure(
            FailedPreconditionError(f"Input dataset was expected to contain {expected} elements but contained {found}.")
        )


def as_sparse(rows: Sequence[Element], row_shape: Sequence[int]) -> Element:
    """The components of a sparse tensor with all values of each element."""
    arrays = [row[0]._peek() for row in rows]
    for array in arrays:
        if array.ndim != len(row_shape) or any(
            0 <= most < size for size, most in zip(array.shape, row_shape, strict=True)
        ):
            raise InvalidArgumentError(f"Input element had shape {array.shape}, which doesn't fit {tuple(row_shape)}.")
    longest = np.max([array.shape for array in arrays], 0).tolist()
    sizes = [len(arrays), *(most if most >= 0 else size for size, most in zip(longest, row_shape, strict=True))]
    places = [
        (row, *place) for row, array in enumerate(arrays) for place in itertools.product(*map(range, array.shape))
    ]
    indices = np.array(places, np.int64).reshape(-1, len(sizes))
    return tensor_around(indices), tensor_around(np.concatenate(arrays, None)), from_array(sizes, dtypes.int64)
