"""The weights that the torchvision project has published: their files, what is known of them, and loading them."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pangrad import nn
from pangrad.core.errors import DataError
from pangrad.formats.hub import locate_weights
from pangrad.formats.pth import StoredTensor, read_pth
from pangrad.formats.weights import read_weights
from pangrad.nn import tree
from pangrad.vision.models.base import Part

DOWNLOADS = "https://download.pytorch.org/models/"
_HERE = Path(__file__).parent


class Published(NamedTuple):
    """One set of weights for one model: a line of published_weights.jsonl."""

    model: str
    name: str
    file: str  # whose name ends in the start of its SHA-256
    default: bool
    classes: str | None  # for `class_names`
    preparation: dict[str, Any]  # of images, when the weights were evaluated
    facts: dict[str, Any]


@cache
def weights_of(model: str) -> dict[str, Published]:
    """By their names, oldest first. "DEFAULT" is the best."""
    sets = {each.name: each for each in _everything() if each.model == model}
    return sets | {"DEFAULT": next(each for each in sets.values() if each.default)}


@cache
def _everything() -> list[Published]:
    lines = (_HERE / "published_weights.jsonl").read_text(encoding="utf-8").splitlines()
    return [Published(**json.loads(line)) for line in lines]


@cache
def class_names(classes: str) -> list[str]:
    """What the outputs stand for, in "imagenet", "voc", "coco" or "person". ImageNet's names are WordNet's."""
    if classes == "person":
        return ["no person", "person"]
    return (_HERE / f"{classes}_classes.txt").read_text(encoding="utf-8").splitlines()


def cache_folder() -> Path:
    """Where PyTorch keeps downloaded weights, so that both find the same files."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    return Path(os.environ.get("TORCH_HOME") or cache / "torch").expanduser() / "hub" / "checkpoints"


def cached_file(weights: Published) -> Path:
    path = cache_folder() / weights.file
    if not path.is_file():
        raise DataError(
            f"The {weights.name} weights of {weights.model} are not at {path}. "
            f"Download {DOWNLOADS}{path.name} into that folder, or pass weights=None to start from random ones."
        )
    return path


def is_location(weights: object) -> bool:
    """Whether `weights` is a path or a name on the Hugging Face Hub, and not one of torchvision's own sets."""
    return isinstance(weights, os.PathLike) or (
        isinstance(weights, str) and ("/" in weights or os.path.exists(weights))
    )


def read_location(weights: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    return dict(read_weights(locate_weights(weights))[1].arrays)


def read_published(path: Path) -> dict[str, np.ndarray]:
    saved = read_pth(path)
    if not isinstance(saved, Mapping) or not all(isinstance(x, StoredTensor) for x in saved.values()):
        raise DataError(f"{path} is not a state dict. Download it again from {DOWNLOADS}{path.name}.")
    # DenseNet's files are from when a layer's name could hold a dot.
    return {re.sub(r"(denselayer\d+\.[a-z]+)\.(\d)", r"\1\2", key): x.array() for key, x in saved.items()}


def load_into(model: nn.Module, saved: dict[str, np.ndarray]) -> None:
    """Every weight must be there, under today's name or an earlier one."""
    for path, module in model.named_modules():
        if isinstance(module, Part):
            module._update_names(saved, f"{path}." if path else "")
    # The oldest files were saved before BatchNorm counted its batches.
    counters = {key: x for key, x in tree.state(model).items() if key.endswith("num_batches_tracked")}
    tree.load_state(model, counters | saved, strict=True)
