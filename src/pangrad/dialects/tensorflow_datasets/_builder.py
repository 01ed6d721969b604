"""A dataset in a data folder: as the original prepared it, or else as it was published."""

from __future__ import annotations

import json
import os
import textwrap
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np

from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow.data._dataset import Dataset
from pangrad.dialects.tensorflow_datasets._catalog import CATALOG, Columns, DatasetNotFoundError
from pangrad.dialects.tensorflow_datasets._splits import SplitDict, SplitInfo, selection
from pangrad.dialects.tensorflow_datasets.features import FeaturesDict
from pangrad.formats.files import blaming
from pangrad.formats.records import read_records
from pangrad.formats.tensorflow.examples import decode_example
from pangrad.vision.downloads import MissingDataError

_INFO_FILE = "dataset_info.json"


class Version(str):
    """A dataset's version, such as "3.0.1"."""

    def match(self, other_version: str) -> bool:
        return fnmatch(self, other_version)

    def __repr__(self) -> str:
        return f"Version({str(self)!r})"


@dataclass(repr=False)
class DatasetInfo:
    """A dataset's features and splits."""

    name: str
    version: Version
    description: str
    features: FeaturesDict
    splits: SplitDict
    supervised_keys: tuple[str, str] = ("image", "label")

    @property
    def full_name(self) -> str:
        return f"{self.name}/{self.version}"

    def __repr__(self) -> str:
        splits = "".join(f"    {name!r}: {split.num_examples},\n" for name, split in sorted(self.splits.items()))
        fields = (
            f"name={self.name!r},\nversion={self.version},\ndescription={self.description!r},\n"
            f"features={self.features},\ntotal_num_examples={self.splits.total_num_examples},\n"
            f"splits={{\n{splits}}},\nsupervised_keys={self.supervised_keys},\n"
        )
        return f"tfds.core.DatasetInfo(\n{textwrap.indent(fields, '    ')})\n"


class DatasetBuilder:
    """Downloads a dataset, describes it as `info`, and reads it."""

    def __init__(self, name: str, data_dir: str | os.PathLike[str] | None = None, version: str | None = None) -> None:
        if name not in CATALOG:
            raise DatasetNotFoundError(f"Dataset {name} not found. pangrad has {', '.join(sorted(CATALOG))}.")
        self.name, self._entry = name, CATALOG[name]
        self.version = Version(self._entry.version)
        if version is not None and not self.version.match(version):
            raise AssertionError(f"Dataset {name} cannot be loaded at version {version}, only: {self.version}.")
        root = Path(
            data_dir or os.environ.get("TFDS_DATA_DIR") or "pangrad.dialects.tensorflow/tensorflow_datasets"
        ).expanduser()
        self._prepared, self._published = root / name / self.version, root / "downloads" / name
        self.data_dir = str(self._prepared)
        splits = SplitDict({split: SplitInfo(split, [count]) for split, count in self._entry.counts.items()})
        self.info = DatasetInfo(name, self.version, self._entry.description, self._entry.features(), splits)
        self._columns: dict[str, Columns] = {}
        self._is_prepared = (self._prepared / _INFO_FILE).is_file()
        if self._is_prepared:
            self._read_info()

    def download_and_prepare(self) -> None:
        self._read_published(download=True)

    @hints("shuffle_files")
    def as_dataset(
        self, split: Any = None, batch_size: int | None = None, shuffle_files: bool = False, decoders: object = None,
        read_config: object = None, as_supervised: bool = False,
    ) -> Any:  # fmt: skip
        """Each of these datasets is one file a split, so `shuffle_files` changes nothing."""
        if decoders or read_config is not None:
            raise UnsupportedError("pangrad's tfds takes no `decoders` or `read_config`. Use `map` and `shuffle`.")
        self._read_published(download=False)

        def dataset(wanted: Any) -> Any:
            columns = self._selected(wanted)
            arrays = tuple(columns[key] for key in self.info.supervised_keys) if as_supervised else columns
            if batch_size == -1:
                return nest.map_structure(convert_to_tensor, arrays)
            examples = Dataset.from_tensor_slices(arrays)
            return examples.batch(batch_size) if batch_size else examples

        return nest.map_structure(dataset, {name: name for name in self.info.splits} if split is None else split)

    def _selected(self, wanted: Any) -> Columns:
        parts = [(name, rows) for name, rows in selection(wanted, self.info.splits) if rows]
        if not parts:
            raise AssertionError(f"Instruction {wanted!r} corresponds to no data!")
        for name in {name for name, _ in parts} - set(self._columns):
            self._columns[name] = self._read_shards(self.info.splits[name])
        return {
            key: np.concat([self._columns[name][key][rows.start : rows.stop] for name, rows in parts])
            for key in sorted(self.info.features)
        }

    def _read_published(self, download: bool) -> None:
        if self._is_prepared or self._columns:
            return
        try:
            self._columns = {
                split: self._entry.read(self._published, split, download, self.info.features)
                for split in self._entry.counts
            }
        except MissingDataError as error:
            raise AssertionError(f"Dataset {self.name}: could not find data in {self._prepared}. {error}") from None
        for split, columns in self._columns.items():
            self.info.splits[split] = SplitInfo(split, [len(columns["image"])])

    def _read_info(self) -> None:
        path = self._prepared / _INFO_FILE
        with blaming(str(path)):
            stored = json.loads(path.read_bytes())
            self.info.description = stored.get("description", self.info.description)
            splits = [SplitInfo(split["name"], list(map(int, split["shardLengths"]))) for split in stored["splits"]]
        self.info.splits = SplitDict({split.name: split for split in splits})
        for key in self._entry.labels:
            if (names := self._prepared / f"{key}.labels.txt").is_file():
                self.info.features[key].names = list(filter(None, map(str.strip, _lines(names))))

    def _read_shards(self, split: SplitInfo) -> Columns:
        features = self.info.features
        values: dict[str, list[Any]] = {key: [] for key in features}
        for number, length in enumerate(split.shard_lengths):
            path = self._prepared / f"{self.name}-{split.name}.tfrecord-{number:05d}-of-{split.num_shards:05d}"
            examples: list[Any] = [decode_example(record, str(path)) for record in read_records(path)]
            if len(examples) != length:
                raise DataError(f"{path} holds {len(examples)} examples, but {_INFO_FILE} says {length}.")
            with blaming(str(path)):
                for key, feature in features.items():
                    values[key] += [feature._decode(example[key].item()) for example in examples]
        return {key: np.array(column, features[key].dtype.as_numpy_dtype) for key, column in values.items()}


def _lines(path: Path) -> list[str]:
    with blaming(str(path)):
        return path.read_text("utf-8-sig").splitlines()
