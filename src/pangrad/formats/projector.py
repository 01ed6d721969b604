"""The files from which TensorBoard's projector draws embeddings."""

from __future__ import annotations

import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pangrad.formats.atomic import atomic_write


def _write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """The format has no quoting, so a tab or a line break within a cell becomes a space."""
    with atomic_write(path) as file:
        for row in rows:
            file.write(("\t".join(re.sub(r"[\t\r\n]", " ", str(cell)) for cell in row) + "\n").encode())


def _write_sprite(path: Path, pictures: np.ndarray) -> None:
    from PIL import Image

    count, height, width, channels = pictures.shape
    side = math.ceil(math.sqrt(count))
    cells = np.zeros((side * side, height, width, channels), np.uint8)
    cells[:count] = pictures
    sheet = cells.reshape(side, side, height, width, channels).swapaxes(1, 2).reshape(side * height, side * width, -1)
    with atomic_write(path) as file:
        Image.fromarray(sheet[..., 0] if channels == 1 else sheet).save(file, "PNG")


def add_embedding(
    folder: str | os.PathLike[str], tag: str, step: int, vectors: np.ndarray,
    labels: Sequence[Iterable[object]] | None = None, pictures: np.ndarray | None = None,
) -> None:  # fmt: skip
    """Write a row for each vector, and list it in the folder's configuration.

    `labels` has a row for each, after a row of titles if there are several columns. `pictures` is uint8, NHWC.
    """
    place = f"{step:05}/" + re.sub(r"[%/\\]|^\.", lambda found: f"%{ord(found[0]):02x}", tag)
    Path(folder, place).mkdir(parents=True, exist_ok=True)

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    entry = [f"tensor_name: {quoted(f'{tag}:{step:05}')}", f"tensor_path: {quoted(f'{place}/tensors.tsv')}"]
    _write_table(Path(folder, place, "tensors.tsv"), vectors.tolist())
    if labels is not None:
        _write_table(Path(folder, place, "metadata.tsv"), labels)
        entry.append(f"metadata_path: {quoted(f'{place}/metadata.tsv')}")
    if pictures is not None:
        _write_sprite(Path(folder, place, "sprite.png"), pictures)
        sizes = f"single_image_dim: {pictures.shape[2]} single_image_dim: {pictures.shape[1]}"
        entry.append(f"sprite {{ image_path: {quoted(f'{place}/sprite.png')} {sizes} }}")
    configuration = Path(folder, "projector_config.pbtxt")
    earlier = configuration.read_bytes() if configuration.exists() else b""
    with atomic_write(configuration) as file:
        file.write(earlier + ("embeddings {\n" + "".join(f"  {line}\n" for line in entry) + "}\n").encode())
