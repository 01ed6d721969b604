"""The random choices of one pass over a dataset, as a few numbers from which a restored iterator repeats them."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from pangrad import distributed
from pangrad.data.pipeline import Pipeline
from pangrad.data.seeding import derive_seed, fresh_seed
from pangrad.dialects.tensorflow._framework.context import setting
from pangrad.ops.random import Generator, drawing_from

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data._elements import Item

_PASSES_PER_ITERATOR = 2**32


class Order:
    """The seed of one shuffle. Each iterator takes a ticket, which gives it other orders than those before it."""

    def __init__(self, seed: int | None = None, reshuffles: bool = True) -> None:
        self.seed, self.reshuffles = fresh_seed() if seed is None else seed, reshuffles
        self.ticket = 0  # the next one

    def take_ticket(self) -> int:
        self.ticket += 1
        return self.ticket - 1

    def next_seed(self) -> int:
        """For a pass that begins now. A shuffle that was made inside a pipeline's function is known to no iterator."""
        if not self.reshuffles:
            return derive_seed(self.seed, 0)
        passes = current_passes.get({}).get(self)
        return derive_seed(self.seed, self.take_ticket() * _PASSES_PER_ITERATOR if passes is None else next(passes))


current_passes: ContextVar[dict[Order, Iterator[int]]] = ContextVar("passes")


def passes_from(orders: Sequence[Order], tickets: Sequence[int]) -> dict[Order, Iterator[int]]:
    return {x: itertools.count(ticket * _PASSES_PER_ITERATOR) for x, ticket in zip(orders, tickets, strict=True)}


def orders_of(pipeline: object) -> tuple[Order, ...]:
    return getattr(pipeline, "_orders", ())


def noting_orders(pipeline: Pipeline, sources: Sequence[object], *own: Order) -> Pipeline:
    """Pass on the orders of `sources`, and whether they can be read ahead, to `pipeline`, which is built on them."""
    inherited = itertools.chain(*map(orders_of, sources), orders_of(pipeline), own)
    vars(pipeline)["_orders"] = tuple(dict.fromkeys(inherited))
    return pipeline if all(map(may_read_ahead, sources)) else in_step(pipeline)


def in_step(pipeline: Pipeline) -> Pipeline:
    """Say that an element must not be made before it is wanted: that has effects, or may take for ever."""
    vars(pipeline)["_is_in_step"] = True
    return pipeline


def may_read_ahead(pipeline: object) -> bool:
    return not getattr(pipeline, "_is_in_step", False)


def order_for(seed: int | None, global_seed: int | None, reshuffles: bool) -> Order:
    if seed is not None:
        seed = (seed if global_seed is None else derive_seed(global_seed, seed)) % 2**63
    return Order(seed, reshuffles)


def shuffled(source: Pipeline, buffer_size: int | None, order: Order) -> Pipeline:
    length = source.shuffle(buffer_size).length  # which checks the size
    return Pipeline(lambda: source._shuffled(buffer_size, order.next_seed()), length)


def _made_within(scope: Callable[[], AbstractContextManager[None]], source: Pipeline) -> Iterator[Item]:
    with scope():
        elements = iter(source)
    while True:
        with scope():
            element = next(elements, None)
        if element is None:
            return
        yield element


def in_first_order(source: Pipeline) -> Pipeline:
    """For a cache, whose content must not depend on which iterator filled it."""

    def begin() -> Iterator[Item]:
        passes = passes_from(orders_of(source), [0] * len(orders_of(source)))
        return _made_within(lambda: setting(current_passes, passes), source)

    return Pipeline(begin, source.length) if orders_of(source) else source


def alike_on_all_ranks(source: Pipeline) -> Pipeline:
    """Every rank must call this. From then on they make the first rank's random choices."""

    def begin() -> Iterator[Item]:
        generator = Generator(own.next_seed())
        return _made_within(lambda: drawing_from(generator), source)

    orders = (own := Order(), *orders_of(source))
    first = distributed.world().broadcast_object([(order.seed, order.ticket) for order in orders])
    for order, numbers in zip(orders, first, strict=False):
        order.seed, order.ticket = numbers
    return noting_orders(Pipeline(begin, source.length), [source], own)
