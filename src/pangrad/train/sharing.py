"""Data parallelism for the Trainer. A batch is the global one, and each rank works on its share of it."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import map_tensors, mapped
from pangrad.data import DataLoader
from pangrad.data.fetching import Task
from pangrad.data.loader import BaseLoader
from pangrad.data.samplers import in_groups
from pangrad.distributed import Group, all_gather, synchronized_batch_norm
from pangrad.distributed.job import DistributedError
from pangrad.distributed.shares import Share, ShareGenerator
from pangrad.ops.random import default_generator, drawing_from
from pangrad.train.fingerprints import agree, checksum, subset_indices
from pangrad.train.losses import sample_weights
from pangrad.train.weights import to_arrays, to_tensors

T = TypeVar("T")

Part = tuple[list[object], Share]


class Dealer:
    """Hands this rank its share of each batch of one pass or run.

    Of a DataLoader's batches each rank makes one in turn, whole, and deals it out. So the work is divided, yet every
    sample is augmented just as one process would do it. Other data is read by every rank, which keeps its own rows.
    """

    def __init__(self, group: Group, loss: object) -> None:
        self.group, self.loss = group, loss
        self._dealt: deque[Share] = deque()  # of the batches that the loader has handed out, until they are taken

    @contextmanager
    def dealing(self, data: object) -> Iterator[None]:
        if self.group.size > 1 and isinstance(data, BaseLoader):
            _require_alike(self.group.gather_objects(checksum(subset_indices(data.dataset))), "subsets of the data")
        if self.group.size == 1 or not isinstance(data, DataLoader):
            yield
            return
        data.load_state_dict(self.group.broadcast_object(data.state_dict()))  # rank 0's seed decides the order
        before, data._relay = data._relay, None if data._streamed else self._deal
        try:
            yield
        finally:
            data._relay = before

    def take(self, batch: object, *, weighed: bool = True) -> Part:
        """Unless it must be `weighed` against other batches, a process that is alone doesn't look at the labels."""
        fields = fields_of(batch)
        if self._dealt:
            return fields, self._dealt.popleft()
        if self.group.size == 1:
            return fields, self._shares(fields)[0] if weighed else Share.of(count_samples(fields), 0, 1)
        _require_alike(self.group.gather_objects(checksum(fields[-1])), "batches")
        share = self._shares(fields)[self.group.rank]
        return _rows(fields, share, lambda x: ops.slice_axis(x, 0, share.start, share.stop)), share

    def _deal(self, make: Callable[[Iterator[Task]], Iterator[object]], tasks: Iterator[Task]) -> Iterator[object]:
        rank, ranks = self.group.rank, self.group.size
        for_making, for_counting = itertools.tee(tasks)
        own = make(itertools.islice(for_making, rank, None, ranks))
        for turn in in_groups(for_counting, ranks, False):
            hands: Any = self._cut(fields_of(next(own))) if rank < len(turn) else [None] * ranks
            order = checksum([task.key for task in turn])
            hands, orders = zip(*self.group.exchange_objects([(hand, order) for hand in hands]), strict=True)
            _require_alike(orders, "orders from the sampler")
            for fields, share in hands[: len(turn)]:
                self._dealt.append(share)
                yield to_tensors(fields)
        next(own, None)  # lets the workers end

    def _cut(self, fields: list[object]) -> list[Part]:
        def hand(share: Share) -> Part:
            return to_arrays(_rows(fields, share, lambda x: peek(x)[share.start : share.stop])), share

        return [hand(share) for share in self._shares(fields)]

    def _shares(self, fields: list[object]) -> list[Share]:
        total, weights = count_samples(fields), sample_weights(self.loss, fields[-1])
        return [Share.of(total, rank, self.group.size, weights) for rank in range(self.group.size)]


def _require_alike(checksums: Sequence[complex], what: str) -> None:
    if not all(agree(checksums[0], other) for other in checksums):
        raise DistributedError(
            f"The ranks got different {what}. The Trainer divides each batch itself, so give all ranks the same data: "
            "seed whatever shuffles or splits it, and leave out any DistributedSampler."
        )


def of_whole_batch(scored: T, share: Share, group: Group) -> T:
    """Outputs and targets with all ranks' rows, for a loss that can't be put together from the shares' own.

    Tensors that don't have the samples on their first axis, such as a penalty, stay as they are.
    """
    leaves: list[BaseTensor] = []
    map_tensors(leaves.append, scored)
    layouts = group.gather_objects((share.rows, [ops.shape(x) for x in leaves]))
    counts, places = [rows for rows, _ in layouts], itertools.count()

    def joined(x: BaseTensor) -> BaseTensor:
        place, rest = next(places), ops.shape(x)[1:]
        if any(shapes[place] != (rows, *rest) for rows, shapes in layouts):
            return x
        padded = ops.concat([x, ops.slice_axis(x, 0, 0, max(counts) - share.rows)])
        stack = all_gather(padded, group=group)
        return ops.concat([ops.slice_axis(ops.select(stack, 0, rank), 0, 0, rows) for rank, rows in enumerate(counts)])

    return map_tensors(joined, scored)


def _rows(fields: list[object], share: Share, cut: Callable[[BaseTensor], object]) -> list[object]:
    def own(leaf: object) -> object:
        leaf = as_tensor(leaf)
        if not isinstance(leaf, BaseTensor) or not ops.ndim(leaf):
            return leaf
        if ops.shape(leaf)[0] != share.total:
            raise ShapeError(
                f"To share a batch of {share.total} among ranks, each of its tensors needs the samples on its "
                f"first axis, but one has shape {ops.shape(leaf)}."
            )
        return cut(leaf)

    return fields if share.whole else mapped(own, fields)


@contextmanager
def working_on(share: Share, group: Group, *, sync_batch_norm: bool) -> Iterator[None]:
    """Inside the block, a model treats the share's rows as it would in the whole batch."""
    if share.whole:
        yield
        return
    synchronized = synchronized_batch_norm(group) if sync_batch_norm else nullcontext()
    with synchronized, drawing_from(ShareGenerator(default_generator(), share)):
        yield


def gather_scores(
    scores: tuple[object, object, float], share: Share, group: Group
) -> list[tuple[Any, Any, float, float]]:
    """The outputs, targets, loss and weight in samples of each share of a batch."""
    if share.whole:
        return [(*scores, share.mass)]
    return to_tensors(group.gather_objects(to_arrays((*scores, share.weight * share.mass))))


def as_tensor(value: object) -> object:
    """Arrays as tensors, in tuples, lists and dicts too."""
    return value if isinstance(value, BaseTensor) else to_tensors(value)


def fields_of(batch: object) -> list[object]:
    if not isinstance(batch, list | tuple) or len(batch) < 2:
        raise TypeError(f"A batch must be (inputs, targets), but is a {type(batch).__name__}. Pass a DataLoader.")
    return [as_tensor(field) for field in batch]


def count_samples(fields: list[object]) -> int:
    for field in reversed(fields):
        if isinstance(field, BaseTensor) and ops.ndim(field):
            return ops.shape(field)[0]
    return 1
