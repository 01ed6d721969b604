"""Examples to shuffled shards of records."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.formats.records import write_records
from pangrad.formats.tensorflow.examples import encode_example

__all__ = ["UNSHUFFLED_SUFFIX", "generate_dataset_and_shuffle"]

UNSHUFFLED_SUFFIX = "-unshuffled"
Examples = Iterable[Mapping[str, Any]]


def shard_filepaths(fname: str, num_shards: int) -> list[str]:
    """The names of a file's shards."""
    return [f"{fname}-{number:05d}-of-{num_shards:05d}" for number in range(num_shards)]


@public
def generate_dataset_and_shuffle(
    train_gen: Examples, train_paths: Sequence[str], dev_gen: Examples, dev_paths: Sequence[str]
) -> None:
    """Write the examples for training and for evaluation in shuffled shards, unless those exist."""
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
