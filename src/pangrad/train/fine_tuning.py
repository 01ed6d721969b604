"""Starting a run from weights that were trained on ImageNet."""

from __future__ import annotations

import os

import numpy as np

from pangrad import nn, ops, optim
from pangrad.api.tensor import Tensor
from pangrad.core.device import CPU
from pangrad.core.errors import DataError
from pangrad.data import DataLoader, Subset
from pangrad.data.placing import moved
from pangrad.formats.hub import locate_weights
from pangrad.formats.weights import read_weights
from pangrad.nn import tree
from pangrad.train.preprocessing import Labelled, Preprocessing
from pangrad.train.registry import SettingError

PUBLISHED = {"resnet18": "timm/resnet18.a1_in1k", "resnet50": "timm/resnet50.a1_in1k"}
_HEAD_IMAGES = 4096  # more don't make a better start
_HEAD_PENALTY = 1 / 8  # on the squared weights, for each feature of unit spread, beside the sum of the losses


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


def start_pretrained(model: nn.Module, source: str) -> None:
    """Set every weight but those of the last layer, whose classes are new. If any doesn't fit, none changes."""
    saved, own = read_weights(locate_weights(source))[1].arrays, tree.state(model)
    head = _head_name(model)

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


def fit_head(model: nn.Module, images: Labelled, labels: np.ndarray, class_weights: Tensor | None, batch: int) -> None:
    """Make the last layer the logistic regression on what the frozen rest makes of the images.

    A random head would send large, aimless gradients into the published weights in the first steps.
    """
    head = dict(model.named_modules())[_head_name(model)]
    if not isinstance(head, nn.Linear) or head.bias is None:
        raise SettingError(f"head_first needs a model that ends in nn.Linear with a bias, not in {head}.")
    chosen = _spread_over_classes(labels, max(_HEAD_IMAGES, head.out_features))
    features, targets = _inputs_of(head, model, DataLoader(Subset(images, chosen), batch, seed=0))
    class_weights = None if class_weights is None else moved(class_weights, features.device)
    centre = ops.mean(features, axis=0)
    spread = ops.item(ops.std(features - centre)) or 1.0
    features = (features - centre) / spread
    weight, bias = (nn.Parameter(ops.zeros_like(x)) for x in (head.weight, head.bias))
    solver = optim.LBFGS([weight, bias], max_iter=100, history_size=10, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        solver.zero_grad()
        loss = nn.functional.cross_entropy(nn.functional.linear(features, weight, bias), targets, class_weights)
        loss = loss + ops.sum(weight * weight) * (_HEAD_PENALTY * head.in_features / len(chosen))
        loss.backward()
        return loss

    solver.step(objective)
    with ops.no_grad():
        head.load_state_dict({"weight": weight / spread, "bias": bias - ops.matmul(weight, centre) / spread})


def _head_name(model: nn.Module) -> str:
    return list(tree.state(model))[-1].rpartition(".")[0]


def _spread_over_classes(labels: np.ndarray, most: int) -> list[int]:
    """Evenly spaced places in the order of the labels, and the first of each class."""
    order = np.argsort(labels, kind="stable")
    spaced = order[np.linspace(0, len(labels) - 1, min(most, len(labels)), dtype=int)]
    return np.union1d(spaced, np.unique(labels, return_index=True)[1]).tolist()


def _inputs_of(layer: nn.Module, model: nn.Module, batches: DataLoader) -> tuple[Tensor, Tensor]:
    """What reaches `layer` for each image, and the labels."""
    features, labels, device = [], [], tree.device_of(model) or CPU
    handle = layer.register_forward_pre_hook(lambda _, inputs: features.append(inputs[0]))
    model.eval()
    try:
        with ops.no_grad():
            for images, targets in batches:
                model(moved(images, device))
                labels.append(moved(targets, device))
    finally:
        handle.remove()
        model.train()
    return ops.concat(features), ops.concat(labels)
