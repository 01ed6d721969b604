"""A few numbers that tell one body of training data from another."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.data import DataLoader, samplers
from pangrad.data.datasets import ConcatDataset, Subset, TensorDataset, as_array
from pangrad.data.loader import BaseLoader

_MOST_VALUES = 1 << 27  # of one array; a larger one is read at intervals
_SAMPLES_READ = 64
_BLOCK = 1 << 16
_ROUNDING = 1e-5
_INDEX_SAMPLERS = (
    samplers.SequentialSampler, samplers.RandomSampler, samplers.WeightedRandomSampler, samplers.DistributedSampler,
)  # fmt: skip


def checksum(values: object) -> complex:
    """Of nested tensors, arrays, numbers and text. Compare with `agree`, since another machine may round otherwise.

    The real part is a CRC of all that is exact, and the imaginary part a weighted sum of the floating-point values.
    """
    crc, total, place = 0, 0.0, 0
    weights = np.empty(0)
    for leaf in _leaves(values):
        if leaf.size > _MOST_VALUES:
            leaf = leaf[:: math.ceil(leaf.size / _MOST_VALUES)]
        if not dtypes.is_floating(leaf.dtype):
            crc = zlib.crc32(leaf.tobytes(), crc)
            continue
        if len(weights) < min(leaf.size, _BLOCK):
            weights = np.sin(np.arange(1.0, min(leaf.size, _BLOCK) + 1) ** 2)
        for start in range(0, leaf.size, _BLOCK):
            block = np.nan_to_num(leaf.flat[start : start + _BLOCK].astype(np.float64), posinf=0, neginf=0)
            place += 1
            total += float((block * weights[: len(block)]).sum()) * math.cos(place**2)
    return complex(crc, total)


def agree(first: complex, second: complex) -> bool:
    return first.real == second.real and math.isclose(first.imag, second.imag, rel_tol=_ROUNDING)


def _leaves(values: object) -> Iterable[np.ndarray]:
    if isinstance(values, Mapping | list | tuple):
        for item in values.values() if isinstance(values, Mapping) else values:
            yield from _leaves(item)
        return
    is_data = isinstance(values, BaseTensor | int | float | str | bytes) or hasattr(values, "__array_interface__")
    if is_data and not (array := as_array(values)).dtype.hasobject:
        yield array


def count_of(data: object) -> int | None:
    """The samples of a loader, or the batches of a list."""
    if isinstance(data, BaseLoader):
        return len(data.dataset) if hasattr(data.dataset, "__len__") and not data._streamed else None
    return len(data) if isinstance(data, Sequence) else None


def checksums_of(data: Iterable[object] | None) -> dict[str, complex]:
    """For a loader or a list of batches. A stream can't be read without using it up, and so has none."""
    if data is None or count_of(data) is None:
        return {}
    if not isinstance(data, BaseLoader):
        return {"values": checksum(list(data))}
    dataset = data.dataset
    sampler = getattr(data.batch_sampler, "sampler", data.batch_sampler or data.sampler)
    chosen = sampler.indices if isinstance(sampler, samplers.SubsetRandomSampler) else None
    found = {"choice of samples": checksum([chosen, subset_indices(dataset)])}
    if (held := _held_values(dataset)) is not None:
        return {**found, "values": checksum(held)}
    whole = dataset
    while isinstance(whole, Subset):
        whole = whole.dataset
    for name, attribute in (("arrays", "data"), ("labels", "targets")):  # as the datasets of `vision` keep them
        kept = getattr(whole, attribute, None)
        if isinstance(kept, np.ndarray | BaseTensor) or (isinstance(kept, list) and name == "labels"):
            found[name] = checksum(kept)
    keys = range(len(dataset)) if isinstance(sampler, _INDEX_SAMPLERS) else chosen
    return found if keys is None or not len(keys) else found | _sampled(data, keys)


def subset_indices(dataset: object) -> list[object]:
    if isinstance(dataset, ConcatDataset):
        return [subset_indices(part) for part in dataset.datasets]
    return [np.asarray(dataset.indices), *subset_indices(dataset.dataset)] if isinstance(dataset, Subset) else []


def _held_values(dataset: Any) -> object:
    """All that the samples are made of, if it lies in memory."""
    fetch = type(dataset).__getitem__
    if fetch is Subset.__getitem__:
        return _held_values(dataset.dataset)
    if fetch is TensorDataset.__getitem__:
        return dataset.tensors
    return dataset if type(dataset) in (list, tuple) else None


def _sampled(loader: BaseLoader[object], keys: Sequence[int]) -> dict[str, complex]:
    """Each field of some samples. One that differs between two readings has random numbers of its own, and no sum."""
    places = np.linspace(0, len(keys) - 1, min(len(keys), _SAMPLES_READ), dtype=int).tolist()
    reader: DataLoader[object] = DataLoader(
        loader.dataset,
        batch_sampler=[[keys[place] for place in places]],
        seed=0,
        collate_fn=_sum_fields,
        num_workers=min(loader.num_workers, 1),  # a dataset may open its files in the process that first reads it
        worker_init_fn=loader.worker_init_fn,
        multiprocessing_context=loader.multiprocessing_context,
    )
    (first,) = reader
    reader.set_epoch(0)
    (second,) = reader
    return {name: value for name, value in first.items() if agree(value, second[name])}


def _sum_fields(samples: list[object]) -> dict[str, complex]:
    rows = [sample if isinstance(sample, list | tuple) else [sample] for sample in samples]
    return {"values": checksum([row[:-1] for row in rows]), "targets": checksum([row[-1:] for row in rows])}
