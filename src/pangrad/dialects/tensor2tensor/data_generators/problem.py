"""The base of all problems."""

from __future__ import annotations

import functools
import glob
import os
import random
from typing import Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.data_generators.generator_utils import UNSHUFFLED_SUFFIX, shard_filepaths
from pangrad.dialects.tensor2tensor.layers import common_hparams

__all__ = ["DatasetSplit", "Problem", "SpaceID"]

_SUFFIXES = {"train": "train", "eval": "dev", "infer": "dev", "test": "test"}


class SpaceID:
    """The numbers that tell a model what kind of data it takes or gives."""

    GENERIC, IMAGE_LABEL, IMAGE = 0, 1, 25


class DatasetSplit:
    """The parts of a problem's data."""

    TRAIN, EVAL, TEST = "train", "eval", "test"


class Problem:
    """A dataset with the way to store, read and model it."""

    name: str  # set by register_problem
    _hparams: Any = None

    def generate_data(self, data_dir: str, tmp_dir: str, task_id: int = -1) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define `generate_data`.")

    def hparams(self, defaults: Any, model_hparams: Any) -> None:
        """Sets `modality` and `vocab_size` in `defaults`."""

    def example_reading_spec(self) -> tuple[dict[str, Any], Any]:
        """The stored fields, and None or a function of the parsed fields for each feature."""
        return {"inputs": tf.VarLenFeature(tf.int64), "targets": tf.VarLenFeature(tf.int64)}, None

    def preprocess_example(self, example: dict[str, Any], mode: str, hparams: Any) -> dict[str, Any]:
        return example

    def get_hparams(self, model_hparams: Any = None) -> Any:
        if self._hparams is None:
            defaults = HParams(
                modality={}, vocab_size={}, loss_multiplier=1.0, batch_size_multiplier=1,
                input_space_id=SpaceID.GENERIC, target_space_id=SpaceID.GENERIC,
            )  # fmt: skip
            self.hparams(defaults, model_hparams)
            self._hparams = defaults
        return self._hparams

    def dataset_filename(self) -> str:
        return self.name

    def training_filepaths(self, data_dir: str, num_shards: int, shuffled: bool) -> list[str]:
        return self._filepaths(data_dir, "train", num_shards, shuffled)

    def dev_filepaths(self, data_dir: str, num_shards: int, shuffled: bool) -> list[str]:
        return self._filepaths(data_dir, "dev", num_shards, shuffled)

    def _filepaths(self, data_dir: str, suffix: str, shards: int, shuffled: bool) -> list[str]:
        name = f"{self.dataset_filename()}{'' if shuffled else UNSHUFFLED_SUFFIX}-{suffix}"
        return shard_filepaths(os.path.join(data_dir, name), shards)

    def filepattern(self, data_dir: str, mode: str, shard: int | None = None) -> str:
        name = f"{self.dataset_filename()}-{_SUFFIXES[mode]}{'' if shard is None else f'-{shard:05d}'}*"
        return os.path.join(glob.escape(data_dir), name)

    def decode_example(self, serialized_example: Any) -> dict[str, Any]:
        fields, decoders = self.example_reading_spec()
        parsed = tf.parse_single_example(serialized_example, fields)
        if decoders is not None:
            return {name: decode(parsed) for name, decode in decoders.items()}
        return {name: x.values if isinstance(x, tf.SparseTensor) else x for name, x in parsed.items()}

    @hints("num_threads")
    def dataset(
        self, mode: str, data_dir: str, num_threads: int | None = None, output_buffer_size: int | None = None,
        shuffle_files: bool | None = None, hparams: Any = None, preprocess: bool = True, dataset_split: Any = None,
        shard: int | None = None, partition_id: int = 0, num_partitions: int = 1, shuffle_buffer_size: int = 1024,
        max_records: int = -1,
    ) -> Any:  # fmt: skip
        """Single examples, shuffled in training."""
        hparams = hparams or common_hparams.basic_params1()
        common_hparams.refuse_variants(hparams)
        pattern = self.filepattern(data_dir, dataset_split or mode, shard)
        files = sorted(glob.glob(pattern))[partition_id::num_partitions]
        if not files:
            raise ValueError(f"No data files found in {pattern}. Call generate_data first.")
        shuffle_files = mode == "train" if shuffle_files is None else shuffle_files
        if shuffle_files:
            random.shuffle(files)
        records = tf.data.TFRecordDataset(files).take(max_records)
        if shuffle_files and mode == "train":
            records = records.shuffle(shuffle_buffer_size)
        examples = records.map(functools.partial(self._example, mode=mode, hparams=hparams, preprocess=preprocess))
        return examples.prefetch(output_buffer_size) if output_buffer_size else examples

    def _example(self, record: Any, mode: str, hparams: Any, preprocess: bool) -> dict[str, Any]:
        example = self.decode_example(record)
        return self.preprocess_example(example, mode, hparams) if preprocess else example
