"""The models by name. Published weights are downloaded once, into torch's cache folder."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from types import ModuleType
from typing import Any

from pangrad.dialects.kit import public
from pangrad.dialects.torch import hub, nn
from pangrad.dialects.torchvision.models._weights import Weights, WeightsEnum
from pangrad.vision import downloads
from pangrad.vision.models import catalog

__all__ = ["Weights", "WeightsEnum", "get_model", "get_model_builder", "get_model_weights", "get_weight", "list_models"]

Builder = Callable[..., nn.Module]
_BUILDERS: dict[str, Builder] = {}
_WEIGHTS: dict[str, type[WeightsEnum]] = {}
_USAGE = """

Args:
    weights: a member of {weights}, its name such as "DEFAULT", a file, or a name on the Hugging Face Hub.
        With None the weights are random. `pretrained=True`, the older spelling, means the first that were published.
    progress: whether a download shows a bar.
    **kwargs: options of the model's class, such as `num_classes`.
"""


def _download(file: str, folder: Path, progress: bool) -> None:
    """A file's name ends in the start of its checksum."""
    if not (folder / file).is_file():
        digest = Path(file).stem.rpartition("-")[2]
        downloads.download(catalog.DOWNLOADS + file, folder / file, digest, algorithm="sha256", progress=progress)


def builder(name: str, known: type[WeightsEnum], classes: Sequence[type[nn.Module]], doc: str) -> Builder:
    """Declare the function that builds the catalog's model `name` out of `classes`."""
    by_name = {kind.__name__: kind for kind in classes}

    def build(
        *, weights: WeightsEnum | str | os.PathLike[str] | None = None, progress: bool = True, **kwargs: Any
    ) -> nn.Module:
        if isinstance(weights, os.PathLike) or catalog.is_location(weights):
            return catalog.build(name, by_name, weights, kwargs)
        chosen, folder = known.verify(weights), Path(hub.get_dir(), "checkpoints")
        if chosen is not None:
            _download(catalog.published_files(name)[chosen.name], folder, progress)
        return catalog.build(name, by_name, chosen and chosen.name, kwargs, folder)

    @functools.wraps(build)
    def with_older_spellings(
        pretrained: Any = None, progress: bool = True, *, weights: Any = None, **kwargs: Any
    ) -> nn.Module:
        weights = pretrained if weights is None else weights
        if isinstance(weights, bool):
            weights = "IMAGENET1K_V1" if weights else None
        return build(weights=weights, progress=progress, **kwargs)

    declare = public.reporting("torchvision.models")(name=name, doc=doc + _USAGE.format(weights=known.__name__))
    _BUILDERS[name], _WEIGHTS[name] = declare(with_older_spellings), known
    return _BUILDERS[name]


@public
def list_models(
    module: ModuleType | None = None, include: Iterable[str] | str | None = None,
    exclude: Iterable[str] | str | None = None,
) -> list[str]:  # fmt: skip
    """The models' names, filtered by one or several wildcard patterns. All are in the `module` torchvision.models."""
    if module is not None and not module.__name__.endswith("torchvision.models"):
        return []
    wanted, unwanted = ([x] if isinstance(x, str) else list(x) for x in (include or "*", exclude or ()))
    names = [name for name in _BUILDERS if any(fnmatch(name, pattern) for pattern in wanted)]
    return sorted(name for name in names if not any(fnmatch(name, pattern) for pattern in unwanted))


@public
def get_model_builder(name: str) -> Builder:
    """The function that builds the model of this name."""
    if name.lower() not in _BUILDERS:
        raise ValueError(f"Unknown model {name}; pangrad has {', '.join(list_models())}.")
    return _BUILDERS[name.lower()]


@public
def get_model(name: str, **config: Any) -> nn.Module:
    """The model of this name, built with `config`, such as `weights="DEFAULT"`."""
    return get_model_builder(name)(**config)


@public
def get_model_weights(name: str | Builder) -> type[WeightsEnum]:
    """The enumeration of the weights of a model, which is given by its name or its builder."""
    return _WEIGHTS[get_model_builder(name if isinstance(name, str) else name.__name__).__name__]


@public
def get_weight(name: str) -> WeightsEnum:
    """The weights with a full name, such as "ResNet50_Weights.IMAGENET1K_V1"."""
    kind, _, member = name.partition(".")
    for known in _WEIGHTS.values():
        if known.__name__ == kind:
            return known[member]
    raise ValueError(f"Unknown weights {name!r}; a name looks like 'ResNet50_Weights.IMAGENET1K_V1'.")
