"""SVHN, by Netzer and others: house numbers' digits, in MATLAB files."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from pangrad.core.extras import import_extra
from pangrad.formats.files import blaming
from pangrad.vision import downloads
from pangrad.vision.datasets.base import Function, ImageArrays, Location, missing

_URL = "http://ufldl.stanford.edu/housenumbers/"
_CHECKSUMS = {
    "train": "e26dedcc434d2e4c54c9b2d4a06d8373",
    "test": "eb5a983be6a315427106f1b164d9cef3",
    "extra": "a93ce644f1a588dc4d68dda5feec44a7",
}


class SVHN(ImageArrays):
    """`root/SPLIT_32x32.mat`. The digit 0, which the files call 10, is class 0."""

    classes = tuple("0123456789")

    def __init__(
        self,
        root: Location,
        split: str = "train",
        transform: Function = None,
        target_transform: Function = None,
        download: bool = False,
    ) -> None:
        loadmat = import_extra("scipy.io", "science", "SVHN").loadmat
        if split not in _CHECKSUMS:
            raise ValueError(f"SVHN's split is one of {', '.join(_CHECKSUMS)}, not {split!r}.")
        self.split, path = split, Path(root, f"{split}_32x32.mat").expanduser()
        if not path.is_file():
            if not download:
                raise missing("SVHN", path.name, root)
            downloads.download(_URL + path.name, path, _CHECKSUMS[split])
        with blaming(str(path)):
            content = loadmat(path)
            images = np.ascontiguousarray(content["X"].transpose(3, 0, 1, 2))
            labels = content["y"].ravel().astype(np.int64) % 10
        ImageArrays.__init__(self, images, labels, transform, target_transform, root=root)
