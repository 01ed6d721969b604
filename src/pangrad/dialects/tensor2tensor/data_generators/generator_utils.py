"""Examples to shuffled shards of records."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pangrad.formats.records import write_records
from pangrad.formats.tensorflow.examples import encode_example

__all__ = ["UNSHUFFLED_SUFFIX", "generate_dataset_and_shuffle", "shard_filepaths"]

UNSHUFFLED_SUFFIX = "-unshuffled"
Examples = Iterable[Mapping[str, Any]]


def shard_filepaths(fname: str, num_shards: int) -> list[str]:
    return [f"{fname}-{number:05d}-of-{num_shards:05d}" for number in range(num_shards)]


def generate_dataset_and_shuffle(
    train_gen: Examples, train_paths: Sequence[str], dev_gen: Examples, dev_paths: Sequence[str]
) -> None:
    """Shards are shuffled before they are written, so none is left under an unshuffled name."""
    for examples, names in ((train_gen, train_paths), (dev_gen, dev_paths)):
        paths = [Path(name).with_name(Path(name).name.replace(UNSHUFFLED_SUFFIX, "")) for name in names]
        if all(path.is_file() for path in paths):
            continue
        records = [encode_example(example) for example in examples]
        for number, path in enumerate(paths):
            shard = records[number :: len(paths)]
            random.shuffle(shard)
            path.parent.mkdir(parents=True, exist_ok=True)
            write_records(path, shard)
