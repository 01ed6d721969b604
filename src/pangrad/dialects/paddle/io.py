"""Datasets, samplers and the loader."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import data, distributed, ops
from pangrad.core import trees
from pangrad.core.host import peek
from pangrad.core.tensor import BaseTensor
from pangrad.data import ChainDataset, ConcatDataset, Dataset, IterableDataset, Sampler, Subset, SubsetRandomSampler
from pangrad.data.collation import Collator
from pangrad.data.fetching import Task
from pangrad.data.loader import BaseLoader
from pangrad.data.samplers import count_groups, in_groups
from pangrad.dialects.kit import hints, paths, public
from pangrad.dialects.paddle._places import PlaceLike, as_place, moved
from pangrad.dialects.paddle._tensor import Tensor, as_paddle_reads

if TYPE_CHECKING:
    from pangrad.dialects.paddle._arguments import T
    from pangrad.dialects.paddle.static._programs import Variable

__all__ = [
    "BatchSampler", "ChainDataset", "ComposeDataset", "ConcatDataset", "DataLoader", "Dataset",
    "DistributedBatchSampler", "IterableDataset", "RandomSampler", "Sampler", "SequenceSampler", "Subset",
    "SubsetRandomSampler", "TensorDataset", "WeightedRandomSampler", "get_worker_info", "random_split",
]  # fmt: skip

SequenceSampler = data.SequentialSampler


@public
def get_worker_info() -> Any:
    """In a loader's worker process, its `id`, the `num_workers` and the `dataset`; elsewhere None."""
    return data.get_worker_info()


@public
def random_split(
    dataset: Dataset[T], lengths: Sequence[float], generator: ops.random.Generator | None = None
) -> list[Subset[T]]:
    """Subsets of these `lengths`, or shares, that have no sample in common."""
    return data.random_split(dataset, lengths, generator)


class RandomSampler(data.RandomSampler):
    """Indices in a random order.

    As in Paddle, the order comes from NumPy's stream, or from `generator`, an iterator of indices.
    """

    generator: Any

    def __iter__(self) -> Iterator[int]:
        if self.generator is not None:
            return itertools.islice(self.generator, self.num_samples)
        return iter(np.random.choice(len(self.data_source), self.num_samples, self.replacement).tolist())


class WeightedRandomSampler(data.WeightedRandomSampler):
    """`num_samples` indices, drawn in proportion to `weights`."""

    def __iter__(self) -> Iterator[int]:
        weights = peek(self.weights)
        return iter(
            np.random.choice(len(weights), self.num_samples, self.replacement, weights / weights.sum()).tolist()
        )


class _Collator(Collator):
    def __call__(self, samples: Sequence[object]) -> object:
        if isinstance(samples[0], int | float):
            return self.tensor(np.array(samples))
        return list(samples) if isinstance(samples[0], str | bytes) else super().__call__(samples)

    def tensor(self, fresh: np.ndarray) -> BaseTensor:
        return super().tensor(as_paddle_reads(fresh))


default_collate_fn = _Collator(Tensor)
paths(__name__, {"dataloader": __name__, "dataloader.collate": {"default_collate_fn": default_collate_fn}})


class TensorDataset(data.TensorDataset):
    """Samples that are the rows of several tensors."""

    def __init__(self, tensors: Sequence[Tensor]) -> None:
        super().__init__(*tensors)


class ComposeDataset(Dataset[Any]):
    """The fields of several datasets, side by side."""

    def __init__(self, datasets: Sequence[Any]) -> None:
        if len(lengths := {len(dataset) for dataset in datasets}) != 1:
            raise ValueError(f"ComposeDataset needs datasets of one length, not {sorted(lengths)}.")
        self.datasets = list(datasets)

    def __len__(self) -> int:
        return len(self.datasets[0])

    def __getitem__(self, index: int) -> tuple[object, ...]:
        samples = (dataset[index] for dataset in self.datasets)
        return tuple(
            field for sample in samples for field in (sample if isinstance(sample, tuple | list) else [sample])
        )


class BatchSampler(data.BatchSampler):
    """Lists of `batch_size` indices, from a sampler or into a dataset."""

    def __init__(
        self,
        dataset: Sized | None = None,
        sampler: Iterable[int] | None = None,
        shuffle: bool = False,
        batch_size: int = 1,
        drop_last: bool = False,
    ) -> None:
        if (dataset is None) == (sampler is None) or (shuffle and sampler is not None):
            raise ValueError("BatchSampler takes either a dataset, which it may shuffle, or a sampler.")
        if dataset is not None:
            sampler = RandomSampler(dataset) if shuffle else SequenceSampler(dataset)
        assert sampler is not None
        super().__init__(sampler, batch_size, drop_last)


class DistributedBatchSampler(data.BatchSampler):
    """This process's share of the batches. Each pass has an order of its own, which depends on the epoch alone."""

    def __init__(
        self,
        dataset: Sized,
        batch_size: int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
    ) -> None:
        self.nranks = num_replicas or distributed.size()
        self.local_rank = distributed.rank() if rank is None else rank
        self.dataset, self.shuffle, self.epoch = dataset, shuffle, 0
        super().__init__(range(count_groups(len(dataset), self.nranks, False)), batch_size, drop_last)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_share" in state:  # where older pickles keep these
            self.dataset, self.shuffle = state["_share"].dataset, state["_share"].shuffle

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __iter__(self) -> Iterator[list[int]]:
        order = np.resize(np.arange(len(self.dataset)), len(self.sampler) * self.nranks)  # type: ignore[arg-type]
        if self.shuffle:
            np.random.RandomState(self.epoch).shuffle(order)
            self.epoch += 1
        for joint in in_groups(order, self.batch_size * self.nranks, self.drop_last):
            yield np.reshape(joint, (self.nranks, -1))[self.local_rank].tolist()


def _converted(collate_fn: Callable[[list[object]], object], samples: list[object]) -> Tensor:
    return default_collate_fn.convert(collate_fn(samples))


class DataLoader(BaseLoader[Any]):
    """Batches of a dataset's samples, as tensors. `num_workers` processes load them ahead.

        for images, labels in DataLoader(dataset, batch_size=64, shuffle=True):
            ...

    The arrays in what a `collate_fn` returns become tensors. Batches go to `places`, or the current one.
    """

    _collator = default_collate_fn
    _feed_names: list[str] | None = None

    @hints("use_buffer_reader", "reader_buffer_size", "use_shared_memory")
    def __init__(
        self,
        dataset: Any,
        feed_list: Sequence[Variable] | None = None,
        places: PlaceLike | Sequence[PlaceLike] = None,
        return_list: bool = True,
        batch_sampler: Iterable[Sequence[int]] | None = None,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[[list[Any]], Any] | None = None,
        num_workers: int = 0,
        use_buffer_reader: bool = True,
        reader_buffer_size: int = 2,
        prefetch_factor: int = 2,
        use_shared_memory: bool = True,
        timeout: float = 0,
        worker_init_fn: Callable[[int], object] | None = None,
        persistent_workers: bool = False,
    ) -> None:
        self._feed_names = None if return_list or not feed_list else [x.name for x in feed_list]
        listed = list(map(as_place, trees.leaves(places)))
        if len(set(listed)) != 1:
            raise ValueError(f"A DataLoader feeds one place, not {listed}. For several GPUs, start a process for each.")
        self._place = None if places is None else listed[0]
        if sys.platform in ("darwin", "win32"):  # Paddle loads in the main process there, so scripts have no guard
            num_workers, persistent_workers = 0, False
        super().__init__(
            dataset,
            batch_size,
            shuffle,
            batch_sampler=batch_sampler,
            drop_last=drop_last,
            collate_fn=collate_fn and functools.partial(_converted, collate_fn),
            num_workers=num_workers,
            prefetch_factor=prefetch_factor,
            persistent_workers=persistent_workers,
            worker_init_fn=worker_init_fn,
            timeout=timeout,
        )

    def _shuffler(self, dataset: Sized) -> RandomSampler:
        return RandomSampler(dataset)

    def __iter__(self) -> Iterator[Any]:
        seed = int(np.random.randint(sys.maxsize)) if self.num_workers else 0
        batches, place = self._answers((Task(key, None) for key in self._keys), seed), as_place(self._place)
        if self._feed_names is not None:  # as an executor takes them
            return ([dict(zip(self._feed_names, trees.leaves(batch), strict=True))] for batch in batches)
        if place.is_cpu_place():
            return batches
        return (trees.map_tensors(lambda x: moved(x, place), batch) for batch in batches)

    __call__ = __iter__
