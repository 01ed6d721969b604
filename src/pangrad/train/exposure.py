"""Which pictures a run's weights have learnt from, so that no run that starts from them validates on one."""

from __future__ import annotations

import json
import warnings
from pathlib import Path
from typing import NamedTuple

from pangrad.core.errors import DataError
from pangrad.formats.atomic import atomic_write
from pangrad.formats.files import blaming
from pangrad.train.folder import RunFolder
from pangrad.train.photos import PhotoProblem
from pangrad.train.runs import RunRecord, Source

_VERSION = 1


class Exposure(NamedTuple):
    """Digests of pixels."""

    inherited: frozenset[str] = frozenset()  # with the first weights
    trained: frozenset[str] = frozenset()

    def write(self, folder: RunFolder) -> None:
        with atomic_write(folder.pictures, "w") as file:
            json.dump({"version": _VERSION, "inherited": sorted(self.inherited), "trained": sorted(self.trained)}, file)

    @classmethod
    def read(cls, folder: RunFolder) -> Exposure:
        """Empty if the run has no such record."""
        if not folder.pictures.exists():
            return cls()
        content = folder.pictures.read_bytes()
        with blaming(str(folder.pictures)):
            fields = json.loads(content)
            if fields["version"] != _VERSION:
                raise DataError(f"{folder.pictures} has format version {fields['version']}. Upgrade pangrad.")
            return cls(frozenset(fields["inherited"]), frozenset(fields["trained"]))


def learnt_by(weights: str, source: Source) -> frozenset[str]:
    """The pictures behind a run, or behind a file in a run's folder, for a new run on `source`."""
    path = Path(weights)
    home = path if path.is_dir() else path.parent.parent if path.parent.name == "checkpoints" else path.parent
    folder = RunFolder(home)
    if folder.pictures.exists():
        exposure = Exposure.read(folder)
        return exposure.inherited | exposure.trained
    try:
        record = RunRecord.read(folder.settings)
    except DataError:  # no run of pangrad's
        return frozenset()
    if record.source.data is None:
        return frozenset()
    if (trained := _trained_again(record)) is not None:
        return trained
    if source.validation_data is None:
        raise DataError(
            f"{home} doesn't record which images it trained on, and its data has changed or moved since. "
            "Give --validation-data with images that it has not seen."
        )
    return frozenset()


def _trained_again(record: RunRecord) -> frozenset[str] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            problem = record.source.load(record.hparams, record.seed)
    except DataError:
        return None
    return problem.trained_pictures if isinstance(problem, PhotoProblem) and problem.identity() == record.data else None
