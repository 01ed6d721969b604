"""What a run stores about itself in run.json, and using a run's model."""

from __future__ import annotations

import dataclasses
import json
import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU, as_device
from pangrad.core.errors import DataError
from pangrad.data import DataLoader
from pangrad.data.placing import moved
from pangrad.formats.atomic import atomic_write
from pangrad.formats.files import blaming
from pangrad.nn import tree
from pangrad.ops.signatures import DeviceLike
from pangrad.train.architectures import Architecture
from pangrad.train.folder import RunFolder
from pangrad.train.given_images import Given, GivenImages
from pangrad.train.hparams import Hparams
from pangrad.train.photo_lists import list_photos
from pangrad.train.photos import DEFAULT_SIZE, photo_problem
from pangrad.train.preprocessing import Labelled, Preprocessing
from pangrad.train.problems import Problem
from pangrad.train.registry import PROBLEMS
from pangrad.train.weights import load_weights

VERSION = 3


@dataclass(frozen=True)
class Source:
    """Where a run's data comes from: a registered problem, or the user's own. Paths are absolute."""

    problem: str | None = None
    data: str | None = None
    validation_data: str | None = None
    data_dir: str | None = None
    encoding: str = "utf-8"
    skip_bad: bool = False
    copies_by_pixels: bool = True  # a run of version 1 keeps its split, for which copies were identical files

    def load(self, hparams: Hparams, seed: int, learnt: Collection[str] = ()) -> Problem:
        root = Path(self.data_dir) if self.data_dir else None
        if self.data is None:
            return PROBLEMS[str(self.problem)](root)
        parts = list_photos(Path(self.data), self.encoding, root)
        if self.validation_data is not None:
            given = list_photos(Path(self.validation_data), self.encoding, root)
            parts = {"train": parts["train"], "validation": [*given.values()][-1]}
        size = hparams.image_size or DEFAULT_SIZE
        return photo_problem(
            parts,
            size,
            hparams.validation_fraction,
            seed,
            self.skip_bad,
            learnt=learnt,
            copies_by_pixels=self.copies_by_pixels,
        )


@dataclass(frozen=True)
class RunRecord:
    source: Source
    data: Mapping[str, Any]  # the problem's identity
    classes: Sequence[str]
    preprocessing: Preprocessing
    architecture: Architecture
    hparams: Hparams
    seed: int
    warm_start: str | None
    pretrained: str | None = None
    changed: Sequence[str] = ()  # the hyperparameters that were not the command's usual ones
    extended_after: int = 0  # the epoch after which the schedule last started again

    def write(self, path: Path) -> None:
        fields = dataclasses.asdict(self)
        fields.update(preprocessing=self.preprocessing._asdict(), architecture=json.loads(self.architecture.to_json()))
        with atomic_write(path, "w") as file:
            file.write(json.dumps({"version": VERSION, **fields}, indent=2) + "\n")

    @classmethod
    def read(cls, path: Path) -> RunRecord:
        if not path.is_file():
            raise DataError(f"{path.parent} is not a run of `pangrad train`: it has no {path.name}.")
        content = path.read_bytes()
        with blaming(str(path)):
            fields = json.loads(content)
            if (version := fields.pop("version")) not in range(1, VERSION + 1):
                raise DataError(
                    f"{path} has format version {version}, but {VERSION} is the last known. Upgrade pangrad."
                )
            fields.update(
                source=Source(**{"copies_by_pixels": False, **fields["source"]}),
                preprocessing=Preprocessing(**fields["preprocessing"]),
                architecture=Architecture.from_json(json.dumps(fields["architecture"])),
                hparams=Hparams(**fields["hparams"]),
            )
            return cls(**fields)

    def differences(self, new: RunRecord) -> list[str]:
        """What would make `new` another run. Where the data lies is not among it, nor are more epochs."""
        before, after = self._settings(), new._settings()
        before["epochs"] = max(before["epochs"], after["epochs"])
        return [
            f"{name} was {before.get(name)!r} and is now {after.get(name)!r}"
            for name in {**before, **after}
            if before.get(name) != after.get(name)
        ]

    def _settings(self) -> dict[str, Any]:
        hparams = dataclasses.asdict(self.hparams)
        hparams.update({f"model.{name}": value for name, value in hparams.pop("model").items()})
        chosen = {"problem": self.source.problem, "model": self.architecture.name, "seed": self.seed}
        start = {"warm start": self.warm_start, "pretrained": self.pretrained}
        return {**chosen, **hparams, **start, "classes": list(self.classes), **self.data}


class Run:
    """The model that `pangrad train` left in a folder, with its class names and preprocessing.

    `best` takes the epoch with the best held-out accuracy. An unfinished run gives its newest checkpoint.
    """

    def __init__(self, path: str | os.PathLike[str], *, best: bool = False, device: DeviceLike = None) -> None:
        device = as_device(device)
        self.folder = RunFolder(path)
        self.record = RunRecord.read(self.folder.settings)
        self.classes = list(self.record.classes)
        self.model = self.record.architecture.build()
        load_weights(self.model, self.folder.best_weights if best else final_weights(self.folder))
        self.model.to(device).eval()

    def predict(self, images: Given | Iterable[Given]) -> np.ndarray:
        """A row for each image, with the probability of each of `classes`.

        Takes one image or many. Each is a path, an open file or its bytes, a PIL image, an array
        (height, width[, channels]) or a tensor ([channels,] height, width), with 8-bit pixels or floats from 0 to 1.
        A folder stands for the images under it, in the order of `pangrad.train.photos_under`.
        """
        return self.probabilities(GivenImages(images))

    def probabilities(self, dataset: Labelled) -> np.ndarray:
        rows = [np.exp(scores) for scores, _ in self.log_probabilities(dataset)]
        return np.concatenate(rows) if rows else np.empty((0, len(self.classes)), np.float32)

    def log_probabilities(self, dataset: Labelled) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """With the labels, a batch at a time."""
        device = tree.device_of(self.model) or CPU
        for images, labels in DataLoader(
            self.record.preprocessing.apply(dataset), self.record.hparams.batch_size, seed=0
        ):
            with ops.no_grad():
                scores = ops.log_softmax(self.model(moved(images, device)), axis=-1)
            yield ops.to_numpy(scores, copy=True), ops.to_numpy(labels, copy=True)


def final_weights(folder: RunFolder) -> Path:
    if folder.weights.exists():
        return folder.weights
    if not (checkpoints := folder.list_checkpoints()):
        raise DataError(f"{folder.path} has no weights yet. Run its `pangrad train` command again.")
    warnings.warn(f"{folder.path} has not finished training, so {checkpoints[-1].name} is used.", stacklevel=2)
    return checkpoints[-1]
