"""Datasets, samplers and loaders. Only the names here are public; the submodules are internal."""

from pangrad.data.collation import default_collate
from pangrad.data.datasets import (
    ChainDataset,
    ConcatDataset,
    Dataset,
    IterableDataset,
    StackDataset,
    Subset,
    TensorDataset,
    random_split,
)
from pangrad.data.fetching import get_worker_info
from pangrad.data.loader import DataLoader
from pangrad.data.pipeline import Pipeline
from pangrad.data.samplers import (
    BatchSampler,
    DistributedSampler,
    RandomSampler,
    Sampler,
    SequentialSampler,
    SubsetRandomSampler,
    WeightedRandomSampler,
)

__all__ = [
    "Dataset", "IterableDataset", "TensorDataset", "Subset", "ConcatDataset", "ChainDataset", "StackDataset",
    "random_split", "Sampler", "SequentialSampler", "RandomSampler", "SubsetRandomSampler", "WeightedRandomSampler",
    "BatchSampler", "DistributedSampler", "DataLoader", "default_collate", "get_worker_info", "Pipeline",
]  # fmt: skip
