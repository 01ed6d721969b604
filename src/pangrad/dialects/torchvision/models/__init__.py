"""`torchvision.models`: image classifiers. Published weights are downloaded once, into torch's cache folder."""

from __future__ import annotations

from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pangrad.dialects.declare import paths
from pangrad.dialects.torch import hub
from pangrad.dialects.torchvision.models import _networks, _weights
from pangrad.dialects.torchvision.models._networks import VGG, AlexNet, DenseNet, MobileNetV2, ResNet, SqueezeNet
from pangrad.dialects.torchvision.models._weights import Weights, WeightsEnum
from pangrad.vision import downloads
from pangrad.vision.models import catalog as _catalog


def _download(file: str, folder: Path, progress: bool) -> None:
    """A file's name ends in the start of its checksum."""
    if not (folder / file).is_file():
        digest = Path(file).stem.rpartition("-")[2]
        downloads.download(_catalog.DOWNLOADS + file, folder / file, digest, algorithm="sha256", progress=progress)


def _builder(name: str) -> Callable[..., Any]:
    def build(pretrained: bool = False, progress: bool = True, *, weights: Any = None, **options: Any) -> Any:
        """`pretrained=True`, the older spelling, means the first published weights."""
        weights = pretrained if weights is None else weights
        if isinstance(weights, bool):
            weights = "IMAGENET1K_V1" if weights else None
        if _catalog.is_location(weights):
            return _catalog.build(name, _networks.CLASSES, weights, options)
        chosen, folder = _weights.ENUMERATIONS[name].verify(weights), Path(hub.get_dir(), "checkpoints")
        if chosen is not None:
            _download(_catalog.published_files(name)[chosen.name], folder, progress)
        return _catalog.build(name, _networks.CLASSES, chosen and chosen.name, options, folder)

    build.__name__ = build.__qualname__ = name
    return build


_BUILDERS = {name: _builder(name) for name in _catalog.CATALOG}
_ENUMERATIONS = {kind.__name__: kind for kind in _weights.ENUMERATIONS.values()}


def list_models(module: Any = None, include: Any = None, exclude: Any = None) -> list[str]:
    """The models' names, filtered by one or several wildcard patterns. All of them are classifiers."""

    def matches(name: str, patterns: Any) -> bool:
        return any(fnmatch(name, pattern) for pattern in ([patterns] if isinstance(patterns, str) else patterns))

    return sorted(name for name in _BUILDERS if matches(name, include or "*") and not matches(name, exclude or ()))


def get_model_builder(name: str) -> Callable[..., Any]:
    if name.lower() not in _BUILDERS:
        raise ValueError(f"Unknown model {name}; pangrad has {', '.join(list_models())}.")
    return _BUILDERS[name.lower()]


def get_model(name: str, **config: Any) -> Any:
    return get_model_builder(name)(**config)


def get_model_weights(name: str | Callable[..., Any]) -> Any:
    return _weights.ENUMERATIONS[get_model_builder(name if isinstance(name, str) else name.__name__).__name__]


def get_weight(name: str) -> Any:
    """The weights with a full name, such as "ResNet50_Weights.IMAGENET1K_V1"."""
    kind, _, member = name.partition(".")
    if kind not in _ENUMERATIONS:
        raise ValueError(f"Unknown weights {name!r}; a name looks like 'ResNet50_Weights.IMAGENET1K_V1'.")
    return _ENUMERATIONS[kind][member]


def _family(word: str) -> dict[str, Any]:
    return {name: value for name, value in (_BUILDERS | _ENUMERATIONS).items() if word in name.lower()}


globals().update(_BUILDERS | _ENUMERATIONS)
paths(
    __name__,
    {
        "resnet": _family("resne"),
        "vgg": {**_family("vgg"), "cfgs": _networks.cfgs},
        "densenet": _family("densenet"),
        "squeezenet": _family("squeezenet"),
        "mobilenetv2": _family("mobilenet"),
        "mobilenet": {**_family("mobilenet"), "MobileNetV2": MobileNetV2},
    },
)

__all__ = [
    "AlexNet", "VGG", "ResNet", "MobileNetV2", "Weights", "WeightsEnum", "list_models", "get_model",
    "get_model_builder", "get_model_weights", "get_weight", *_BUILDERS, *_ENUMERATIONS, "DenseNet", "SqueezeNet",
]  # fmt: skip
