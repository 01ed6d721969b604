"""Digits from envelopes."""

from __future__ import annotations

import bz2
import os
from pathlib import Path

import numpy as np
from PIL import Image

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision.datasets._listed import require
from pangrad.dialects.torchvision.datasets.vision import VisionDataset
from pangrad.formats.files import blaming
from pangrad.vision.datasets.base import Example, Function

_HOME = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/"
_CHECKSUMS = {"usps.bz2": "ec16c51db3855ca6c91edd34d0e9b197", "usps.t.bz2": "8ea070ee2aca1ac39742fdd1ef5ed118"}


class USPS(VisionDataset):
    """Handwritten digits of 16 by 16 grey pixels, from the US Postal Service."""

    def __init__(
        self, root: str | os.PathLike[str], train: bool = True, transform: Function = None,
        target_transform: Function = None, download: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(root, transform=transform, target_transform=target_transform)
        file = Path(root).expanduser() / ("usps.bz2" if train else "usps.t.bz2")
        require(self, [file], download, file.parent, {_HOME + file.name: _CHECKSUMS[file.name]})
        with blaming(str(file)):  # a row is a label from 1, then `place:value` for each pixel, from -1 to 1
            rows = [line.split() for line in bz2.decompress(file.read_bytes()).decode().splitlines() if line.strip()]
            values = np.array([[word.rpartition(":")[2] for word in row[1:]] for row in rows], np.float32)
            self.data = ((values.reshape(len(rows), 16, 16) + 1) / 2 * 255).astype(np.uint8)
            self.targets = [int(row[0]) - 1 for row in rows]

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> Example:
        return self._sample(Image.fromarray(self.data[index]), int(self.targets[index]))


__all__ = publish("torchvision.datasets.usps", USPS)
