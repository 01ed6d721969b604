"""Starting a run from weights that were trained on ImageNet."""

from __future__ import annotations

import os
from typing import Any

from pangrad import ops
from pangrad.core.errors import DataError
from pangrad.formats.hub import locate_weights
from pangrad.formats.weights import read_weights
from pangrad.nn import tree
from pangrad.train.preprocessing import Preprocessing
from pangrad.train.registry import SettingError

PUBLISHED = {"resnet18": "timm/resnet18.a1_in1k", "resnet50": "timm/resnet50.a1_in1k"}


def choose_weights(model: str, source: str) -> str:
    """A name on the Hub, or an absolute path. An empty `source` means the model's usual weights."""
    if source:
        return os.path.abspath(source) if os.path.exists(source) else source
    if model not in PUBLISHED:
        raise SettingError(
            f"--pretrained knows weights for --model {' and '.join(PUBLISHED)}, not for {model}. "
            "Choose one of those, or give it a folder, a file or a name on the Hugging Face Hub."
        )
    return PUBLISHED[model]


def imagenet_preprocessing(size: int) -> Preprocessing:
    """Grey images become colour ones, and all are scaled as those were that the weights learnt from."""
    return Preprocessing(3, size, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


def start_pretrained(model: Any, source: str) -> None:
    """Set every weight but those of the last layer, whose classes are new. If any doesn't fit, none changes."""
    saved, own = read_weights(locate_weights(source))[1].arrays, tree.state(model)
    head = list(own)[-1].rpartition(".")[0]

    def wanted(name: str) -> bool:
        return name.rpartition(".")[0] != head and not name.endswith("num_batches_tracked")

    shapes = {name: ops.shape(x) for name, x in own.items() if wanted(name)}
    found = {name: x.shape for name, x in saved.items() if wanted(name)}
    if misfits := [name for name in shapes | found if shapes.get(name) != found.get(name)]:
        first = misfits[0]
        raise DataError(
            f"{source} holds another architecture: {len(misfits)} tensors don't fit. {first} is "
            f"{found.get(first, 'absent')} there, and {shapes.get(first, 'absent')} in the model. Check --model."
        )
    tree.load_state(model, {name: saved[name] for name in shapes}, strict=False)
