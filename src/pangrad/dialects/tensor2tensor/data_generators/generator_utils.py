"""Examples to shuffled shards of records."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pangrad.dialects.tensor2tensor import _text_encoder as text_encoder
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.formats.records import write_records
from pangrad.formats.tensorflow.examples import encode_example

__all__ = [
    "UNSHUFFLED_SUFFIX", "generate_dataset_and_shuffle", "generate_files", "get_or_generate_vocab_inner",
    "shuffle_dataset",
]  # fmt: skip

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
        write_shuffled(examples, names)


def write_shuffled(examples: Examples, names: Sequence[str]) -> None:
    paths = list(map(_shuffled, names))
    if not all(path.is_file() for path in paths):
        for path, shard in zip(paths, _dealt(examples, len(paths)), strict=True):
            random.shuffle(shard)
            _write(path, shard)


def _shuffled(name: str) -> Path:
    return Path(name).with_name(Path(name).name.replace(UNSHUFFLED_SUFFIX, ""))


def _dealt(examples: Examples, shards: int) -> list[list[bytes]]:
    records = [encode_example(example) for example in examples if example is not None]
    return [records[number::shards] for number in range(shards)]


def _write(path: Path, records: list[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_records(path, records)


@public
def generate_files(generator: Examples, output_filenames: Sequence[str], max_cases: int | None = None) -> None:
    """Deal examples out to files of records, unless those exist, shuffled or not."""
    if not all(Path(name).is_file() or _shuffled(name).is_file() for name in output_filenames):
        shards = _dealt(itertools.islice(generator, max_cases or None), len(output_filenames))
        for name, shard in zip(output_filenames, shards, strict=True):
            _write(Path(name), shard)


@public
def shuffle_dataset(filenames: Sequence[str]) -> None:
    """Replace each file that is marked as unshuffled by a shuffled one without the mark."""
    for name in filenames:
        if not _shuffled(name).is_file():
            records = list(tf.python_io.tf_record_iterator(name))
            random.shuffle(records)
            _write(_shuffled(name), records)
            Path(name).unlink()


@public
def get_or_generate_vocab_inner(
    data_dir: str | None, vocab_filename: str | None, vocab_size: int, generator: Iterable[str],
    max_subtoken_length: int | None = None, reserved_tokens: Sequence[str] | None = None,
) -> text_encoder.SubwordTextEncoder:  # fmt: skip
    """The vocabulary of subwords in that file, which is first built from the texts if it is absent."""
    path = Path(data_dir, vocab_filename) if data_dir and vocab_filename else None
    if path and path.is_file():
        return text_encoder.SubwordTextEncoder(path)
    built = text_encoder.SubwordTextEncoder.build_from_generator(
        generator, vocab_size, max_subtoken_length, reserved_tokens
    )
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        built.store_to_file(path)
    return built
