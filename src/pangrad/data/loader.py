"""DataLoader: batches from a dataset, in a way that can be stopped and resumed exactly."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeAlias

from pangrad.core.device import gpu_count
from pangrad.core.errors import DataError
from pangrad.data.collation import Collator, default_collate
from pangrad.data.datasets import Indexed, IterableDataset, Sample
from pangrad.data.fetching import Exhausted, Fetcher, StreamFetcher, Task
from pangrad.data.frames import is_frame, rows_of
from pangrad.data.placing import pinned
from pangrad.data.samplers import BatchSampler, RandomSampler, SequentialSampler, count_groups, require_count
from pangrad.data.seeding import derive_seed, fresh_seed, seed_worker, seeded

if TYPE_CHECKING:
    from pangrad.data.workers import Context, Failure, WorkerPool

Collate: TypeAlias = Callable[[Any], object]  # makes a batch of a list of samples

_STATE_VERSION = 1
_KEYS_AT_ONCE = 256  # a sampler may be endless, so it is read a stretch at a time


class BaseLoader(Generic[Sample]):
    """Batching and workers. A subclass decides where the random numbers come from, in `__iter__`."""

    _collator: ClassVar[Collator] = default_collate
    _seed_worker = staticmethod(seed_worker)
    dataset: Any  # programs read their own attributes of it

    def __init__(
        self,
        dataset: Indexed[Sample] | Iterable[Sample],
        batch_size: int | None = 1,
        shuffle: bool | None = False,
        *,
        sampler: Iterable[object] | None = None,
        batch_sampler: Iterable[Iterable[object]] | None = None,
        drop_last: bool = False,
        collate_fn: Collate | None = None,
        num_workers: int = 0,
        prefetch_factor: int = 2,
        persistent_workers: bool = False,
        worker_init_fn: Callable[[int], object] | None = None,
        timeout: float = 0,
        multiprocessing_context: Context = None,
        pin_memory: bool = False,
    ) -> None:
        self._streamed = isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__")
        if self._streamed and (shuffle or sampler is not None or batch_sampler is not None):
            raise ValueError("An iterable dataset decides its own order, so it takes no shuffle or sampler.")
        if shuffle and sampler is not None:
            raise ValueError("Give shuffle or a sampler, not both.")
        if batch_sampler is not None and (batch_size != 1 or shuffle or sampler is not None or drop_last):
            raise ValueError("A batch_sampler replaces batch_size, shuffle, sampler and drop_last; leave them out.")
        if batch_size is None and drop_last:
            raise ValueError("drop_last needs a batch_size.")
        if timeout < 0:
            raise ValueError(f"timeout must not be negative, but is {timeout}.")
        self.dataset = dataset
        self.drop_last = drop_last
        self.batch_size = (
            None if batch_size is None or batch_sampler is not None else require_count("batch_size", batch_size)
        )
        if sampler is None and not self._streamed:
            sampler = self._default_sampler(bool(shuffle))
        if sampler is not None and self.batch_size is not None:
            batch_sampler = BatchSampler(sampler, self.batch_size, drop_last)
        self.sampler: Any = sampler
        self.batch_sampler: Any = batch_sampler
        self.collate_fn = collate_fn or (self._collator if self._batched else self._collator.convert)
        self.num_workers = require_count("num_workers", num_workers, 0)
        self.prefetch_factor = require_count("prefetch_factor", prefetch_factor)
        self.persistent_workers, self.worker_init_fn = persistent_workers, worker_init_fn
        self.timeout, self.multiprocessing_context = timeout, multiprocessing_context
        self.pin_memory = pin_memory
        self._pool: WorkerPool | None = None

    def __len__(self) -> int:
        if self._streamed:
            return count_groups(len(self.dataset), self.batch_size or 1, self.drop_last)
        return len(self._keys)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_pool": None}

    @property
    def _batched(self) -> bool:
        return self.batch_size is not None or self.batch_sampler is not None

    @property
    def _keys(self) -> Any:
        if self._streamed:
            return itertools.repeat(None)
        return self.sampler if self.batch_sampler is None else self.batch_sampler

    def _default_sampler(self, shuffle: bool) -> Iterable[int]:
        return self._shuffler(self.dataset) if shuffle else SequentialSampler(self.dataset)

    def _shuffler(self, dataset: Sized) -> Iterable[int]:
        return RandomSampler(dataset)

    def _error_for(self, failure: Failure) -> BaseException:
        return failure.annotated()

    def _answers(self, tasks: Iterator[Task], seed: int) -> Iterator[object]:
        """The batch for each task. `seed` is for the workers, if any have to be started."""
        return self._pinning(self._fetched(tasks, seed))

    def _pinning(self, batches: Iterator[object]) -> Iterator[object]:
        """This runs in the main process: a forked one can't use CUDA."""
        return map(pinned, batches) if self.pin_memory and gpu_count() else batches

    def _fetched(self, tasks: Iterator[Task], seed: int) -> Iterator[object]:
        common = (self.dataset, self.collate_fn, self._batched, seed, self._seed_worker, self.worker_init_fn)
        fetcher = StreamFetcher(*common, self.batch_size, self.drop_last) if self._streamed else Fetcher(*common)
        if not self.num_workers:
            return itertools.takewhile(lambda batch: batch is not Exhausted, map(fetcher, tasks))
        from pangrad.data.workers import WorkerPass, WorkerPool

        pool = self._pool
        if pool is None or not pool.alive:
            pool = WorkerPool(fetcher, self.num_workers, self.multiprocessing_context)
            self._pool = pool if self.persistent_workers else None
        return WorkerPass(
            pool,
            tasks,
            prefetch=self.prefetch_factor,
            timeout=self.timeout,
            keep_pool=self.persistent_workers,
            error_for=self._error_for,
        )


class DataLoader(BaseLoader[Sample]):
    """Each pass over the loader is one epoch of batches.

    The order is a function of `(seed, epoch)`, and whatever the dataset draws from pangrad's, NumPy's or Python's
    global streams a function of `(seed, epoch, batch)`. So the number of workers changes nothing, and a loader given
    another's `state_dict()` goes straight to the next batch. Without a `seed`, one comes from the default generator.

    With `pin_memory`, batches come in memory that a GPU can read while Python goes on. Without a GPU it does nothing.

    Args:
        dataset: samples by index, or an iterable of them.
        batch_size: how many samples make a batch. With None they come one by one.
        shuffle: whether each epoch has a new order.
        sampler, batch_sampler: the indices, or lists of them, in place of `shuffle`.
        drop_last: whether to leave out a last batch that isn't full.
        collate_fn: what makes a batch of a list of samples.
        num_workers: how many processes load samples, each `prefetch_factor` batches ahead. With 0, this one does.
        persistent_workers: whether they stay from one epoch to the next.
        worker_init_fn: what each calls first, with its number.
        timeout: how many seconds to wait for a worker's batch. With 0 there is no limit.

    Example:
        >>> dataset = data.TensorDataset(pangrad.zeros((10, 3)), pangrad.arange(10))
        >>> [len(labels) for images, labels in data.DataLoader(dataset, batch_size=4, shuffle=True)]
        [4, 4, 2]
    """

    _seed_was_given = False  # older pickles don't say

    def __init__(
        self,
        dataset: Indexed[Sample] | Iterable[Sample],
        batch_size: int | None = 1,
        shuffle: bool = False,
        *,
        seed: int | None = None,
        sampler: Iterable[object] | None = None,
        batch_sampler: Iterable[Iterable[object]] | None = None,
        drop_last: bool = False,
        collate_fn: Collate | None = None,
        num_workers: int = 0,
        prefetch_factor: int = 2,
        persistent_workers: bool = False,
        worker_init_fn: Callable[[int], object] | None = None,
        timeout: float = 0,
        multiprocessing_context: Context = None,
        pin_memory: bool = False,
    ) -> None:
        dataset = rows_of(dataset) if is_frame(dataset) else dataset
        super().__init__(
            dataset, batch_size, shuffle, sampler=sampler, batch_sampler=batch_sampler, drop_last=drop_last,
            collate_fn=collate_fn, num_workers=num_workers, prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers, worker_init_fn=worker_init_fn, timeout=timeout,
            multiprocessing_context=multiprocessing_context, pin_memory=pin_memory,
        )  # fmt: skip
        self.seed = fresh_seed() if seed is None else int(seed)
        self._seed_was_given = seed is not None
        self.epoch = 0
        self.batches_done = 0
        self._current_pass: object | None = None
        self._relay: Callable[..., Iterator[object]] | None = None  # has other processes answer some of the tasks

    def __iter__(self) -> Iterator[Any]:
        if self._current_pass is not None:  # the last pass was left unfinished
            self.set_epoch(self.epoch + 1)
        self._current_pass = this_pass = object()
        return self._run(this_pass, self.epoch, self.batches_done)

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass this epoch, from its start."""
        self.epoch, self.batches_done, self._current_pass = epoch, 0, None

    def state_dict(self) -> dict[str, int | None]:
        """The position after the last batch that was handed out, as plain data that JSON can hold."""
        position = {"seed": self.seed, "epoch": self.epoch, "batches_done": self.batches_done}
        return {"version": _STATE_VERSION, **position, **self._layout()}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass the rest of the saved epoch. That is empty if its last batch had just been handed out."""
        if state.get("version") != _STATE_VERSION:
            raise DataError(
                f"The saved loader state has version {state.get('version')}; only {_STATE_VERSION} is known."
            )
        for name, value in self._layout().items():
            if state["batches_done"] and state[name] != value:
                raise DataError(f"Can't resume the epoch: the loader's {name} was {state[name]} but is now {value}.")
        self.set_epoch(state["epoch"])
        self.seed, self.batches_done = state["seed"], state["batches_done"]

    def _layout(self) -> dict[str, int | None]:
        """What must stay the same for a count of batches to mean the same place."""
        return {
            "batch_size": self.batch_size,
            "dataset_length": len(self.dataset) if hasattr(self.dataset, "__len__") and not self._streamed else None,
            "stream_count": max(self.num_workers, 1) if self._streamed else None,
        }

    def _run(self, this_pass: object, epoch: int, done: int) -> Iterator[object]:
        if self.num_workers:  # a worker's copy of a Pipeline would otherwise begin with the first order each time
            for orders in getattr(self.dataset, "_shuffles", ()):
                orders.go_to([epoch])
        keys = enumerate(self._ordered_keys(epoch))
        # A stream can't jump, so its first batches are made again and dropped.
        jumped, replayed = (0, done) if self._streamed else (done, 0)
        tasks = (Task(key, derive_seed(self.seed, epoch, place)) for place, key in itertools.islice(keys, jumped, None))
        answer = functools.partial(self._fetched, seed=derive_seed(self.seed, epoch))
        batches = answer(tasks) if self._relay is None else self._relay(answer, tasks)
        for batch in self._pinning(itertools.islice(batches, replayed, None)):
            if self._current_pass is this_pass:
                self.batches_done += 1
            yield batch
        if self._current_pass is this_pass:
            self.set_epoch(epoch + 1)

    def _ordered_keys(self, epoch: int) -> Iterator[object]:
        for source in (self.sampler, self.batch_sampler):
            if hasattr(source, "set_epoch"):
                source.set_epoch(epoch)
        with seeded(derive_seed(self.seed, epoch, "order")):
            keys = iter(self._keys)
        for stretch in itertools.count():
            with seeded(derive_seed(self.seed, epoch, "order", stretch)):
                chosen = list(itertools.islice(keys, _KEYS_AT_ONCE))
            yield from chosen
            if len(chosen) < _KEYS_AT_ONCE:
                return
