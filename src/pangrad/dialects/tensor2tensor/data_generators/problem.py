"""The base of all problems."""

from __future__ import annotations

import functools
import glob
import os
import random
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pangrad.dialects.kit import hints
from pangrad.dialects.tensor2tensor import _text_encoder as text_encoder
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.data_generators.generator_utils import UNSHUFFLED_SUFFIX, shard_filepaths
from pangrad.dialects.tensor2tensor.layers import common_hparams
from pangrad.dialects.tensorflow._framework.tensor import Tensor

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data._dataset import Dataset
    from pangrad.dialects.tensorflow.estimator._config import RunConfig
    from pangrad.dialects.tensorflow.io._examples import Feature

__all__ = ["DatasetSplit", "Problem", "SpaceID"]

_SUFFIXES = {"train": "train", "eval": "dev", "infer": "dev", "test": "test"}


class SpaceID:
    """The numbers that tell a model what kind of data it takes or gives."""

    GENERIC, IMAGE_LABEL, EN_CHR, EN_TOK, EN_BPE_TOK, FR_CHR, FR_TOK, DE_CHR, DE_TOK, DE_BPE_TOK = range(10)
    DIGIT_0, DIGIT_1, ZH_TOK, IMAGE = 10, 11, 16, 25


class DatasetSplit:
    """The parts of a problem's data."""

    TRAIN, EVAL, TEST = "train", "eval", "test"


class Problem:
    """A dataset with the way to store, read and model it."""

    name: str  # set by register_problem
    has_inputs, batch_size_means_tokens = True, False
    _hparams: Any = None
    _encoders: Any = None

    def generate_data(self, data_dir: str, tmp_dir: str, task_id: int = -1) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define `generate_data`.")

    def hparams(self, defaults: HParams, model_hparams: HParams | None) -> None:
        """Sets `modality` and `vocab_size` in `defaults`."""

    def example_reading_spec(self) -> tuple[dict[str, Feature], dict[str, Callable[..., Tensor]] | None]:
        """The stored fields, and None or a function of the parsed fields for each feature."""
        return {"inputs": tf.VarLenFeature(tf.int64), "targets": tf.VarLenFeature(tf.int64)}, None

    def preprocess_example(self, example: dict[str, Tensor], mode: str, hparams: HParams) -> dict[str, Tensor]:
        return example

    def feature_encoders(self, data_dir: str) -> dict[str, text_encoder.TextEncoder]:
        return {"inputs": text_encoder.TextEncoder(), "targets": text_encoder.TextEncoder()}

    def get_feature_encoders(self, data_dir: Any = None) -> dict[str, text_encoder.TextEncoder]:
        self._encoders = self._encoders or self.feature_encoders(data_dir)
        return self._encoders

    def eval_metrics(self) -> list[str]:
        return ["accuracy", "accuracy_top5", "accuracy_per_sequence", "neg_log_perplexity"]

    def max_length(self, model_hparams: HParams) -> int:
        """Longer examples are left out of training."""
        return model_hparams.max_length or model_hparams.batch_size

    def get_hparams(self, model_hparams: HParams | None = None) -> HParams:
        if self._hparams is None:
            encoders = self.get_feature_encoders(getattr(model_hparams, "data_dir", None))
            defaults = HParams(
                modality={}, vocab_size={}, vocabulary=encoders, loss_multiplier=1.0, batch_size_multiplier=1,
                stop_at_eos=False,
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
        return self._filepaths(data_dir, "eval", num_shards, shuffled)

    def test_filepaths(self, data_dir: str, num_shards: int, shuffled: bool) -> list[str]:
        return self._filepaths(data_dir, "test", num_shards, shuffled)

    def _filepaths(self, data_dir: str, split: str, shards: int, shuffled: bool) -> list[str]:
        name = f"{self.dataset_filename()}{'' if shuffled else UNSHUFFLED_SUFFIX}-{_SUFFIXES[split]}"
        return shard_filepaths(os.path.join(data_dir, name), shards)

    def filepattern(self, data_dir: str, mode: str, shard: int | None = None) -> str:
        name = f"{self.dataset_filename()}-{_SUFFIXES[mode]}{'' if shard is None else f'-{shard:05d}'}*"
        return os.path.join(glob.escape(data_dir), name)

    def decode_example(self, serialized_example: Tensor) -> dict[str, Tensor]:
        fields, decoders = self.example_reading_spec()
        parsed = tf.parse_single_example(serialized_example, fields)
        if decoders is not None:
            return {name: decode(parsed) for name, decode in decoders.items()}
        return {name: x.values if isinstance(x, tf.SparseTensor) else x for name, x in parsed.items()}

    @hints("num_threads")
    def dataset(
        self, mode: str, data_dir: str, num_threads: int | None = None, output_buffer_size: int | None = None,
        shuffle_files: bool | None = None, hparams: HParams | None = None, preprocess: bool = True,
        dataset_split: str | None = None, shard: int | None = None, partition_id: int = 0, num_partitions: int = 1,
        shuffle_buffer_size: int = 1024, max_records: int = -1,
    ) -> Dataset:  # fmt: skip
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

    def _example(self, record: Tensor, mode: str, hparams: HParams, preprocess: bool) -> dict[str, Tensor]:
        example = self.decode_example(record)
        return self.preprocess_example(example, mode, hparams) if preprocess else example

    @hints("params", "config")
    def input_fn(
        self, mode: str, hparams: HParams, data_dir: str | None = None, params: Mapping[str, object] | None = None,
        config: RunConfig | None = None, force_repeat: bool = False, prevent_repeat: bool = False,
        dataset_kwargs: Mapping[str, Any] | None = None,
    ) -> Dataset:  # fmt: skip
        """Padded batches of (features, targets), for an Estimator. Training repeats them without end."""
        examples = self.dataset(mode, data_dir or hparams.data_dir, hparams=hparams, **dataset_kwargs or {})
        if force_repeat or (mode == "train" and not prevent_repeat):
            examples = examples.repeat()
        has_sequences = any(x.shape.as_list() == [None] for x in examples.element_spec.values())
        if self.batch_size_means_tokens or has_sequences:
            batches = _by_length(examples, hparams, self.max_length(hparams), mode == "train")
        else:
            batches = examples.padded_batch(hparams.batch_size)
        return batches.map(_with_targets)

    def make_estimator_input_fn(
        self, mode: str, hparams: HParams, data_dir: str | None = None, force_repeat: bool = False,
        prevent_repeat: bool = False, dataset_kwargs: Mapping[str, Any] | None = None,
    ) -> Callable[[], Dataset]:  # fmt: skip
        return lambda: self.input_fn(mode, hparams, data_dir, None, None, force_repeat, prevent_repeat, dataset_kwargs)


def _length(example: Mapping[str, Tensor]) -> Tensor:
    return tf.reduce_max([tf.shape(x)[0] for x in example.values()])


def _by_length(examples: Dataset, hparams: HParams, longest: int, drops_long: bool) -> Dataset:
    """Batches of examples of like lengths, with about `hparams.batch_size` symbols in each."""
    if drops_long or hparams.eval_drop_long_sequences:
        examples = examples.filter(lambda x: (_length(x) >= hparams.min_length) & (_length(x) <= longest))
    if hparams.use_fixed_batch_size:
        return examples.padded_batch(hparams.batch_size)
    boundaries = [hparams.min_length_bucket]
    while boundaries[-1] < longest:
        boundaries.append(max(boundaries[-1] + 1, int(boundaries[-1] * hparams.length_bucket_step)))
    sizes = [max(hparams.batch_size // length, 1) for length in [*boundaries, longest]]
    return examples.bucket_by_sequence_length(_length, boundaries, sizes)


def _with_targets(batch: Mapping[str, Tensor]) -> tuple[dict[str, Tensor], Tensor]:
    """Models take inputs and targets with four axes."""
    features = {name: tf.to_int32(x) if x.dtype in (tf.int64, tf.uint8) else x for name, x in batch.items()}
    for name in features.keys() & {"inputs", "targets"}:
        features[name] = features[name][(..., *[None] * (4 - features[name].shape.rank))]
    return features, features["targets"]
