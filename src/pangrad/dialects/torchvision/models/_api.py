"""The models by name. Published weights are downloaded once, into torch's cache folder."""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Callable, Iterable
from fnmatch import fnmatch
from pathlib import Path
from types import ModuleType
from typing import Any

from pangrad.dialects.kit import public
from pangrad.dialects.torch import hub, nn
from pangrad.dialects.torchvision import ops  # noqa: F401  (whose layers the models are made of)
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._weights import Weights, WeightsEnum
from pangrad.vision import downloads
from pangrad.vision.models import catalog, published
from pangrad.vision.models.published import Published

__all__ = ["Weights", "WeightsEnum", "get_model", "get_model_builder", "get_model_weights", "get_weight", "list_models"]

Builder = Callable[..., nn.Module]
WeightsChoice = WeightsEnum | str | os.PathLike[str] | bool | None
_BUILDERS: dict[str, Builder] = {}
_WEIGHTS: dict[str, type[WeightsEnum]] = {}
_USAGE = """

Args:
    weights: a member of {weights}, its name such as "DEFAULT", a file, or a name on the Hugging Face Hub.
        With None the weights are random. `pretrained=True`, the older spelling, means the first that were published.
    progress: whether a download shows a bar.
    **kwargs: options of the model's class, such as `num_classes`. A model that is built on a classifier also takes
        that one's weights, as `weights_backbone`.
"""


def download(weights: Published, progress: bool = True) -> Path:
    """Into torch's cache folder, unless the file is there."""
    path = Path(hub.get_dir(), "checkpoints", weights.file)
    if not path.is_file():
        digest = path.stem.rpartition("-")[2]
        downloads.download(published.DOWNLOADS + weights.file, path, digest, algorithm="sha256", progress=progress)
    return path


def _name_of(weights: WeightsChoice, known: type[WeightsEnum]) -> catalog.WeightsName:
    if isinstance(weights, bool):
        return known._first().name if weights else None
    if isinstance(weights, os.PathLike) or (isinstance(weights, str) and published.is_location(weights)):
        return weights
    chosen = known.verify(weights)
    return chosen and chosen.name


def _from_catalog(name: str, weights: catalog.WeightsName, progress: bool, options: dict[str, object]) -> nn.Module:
    return catalog.build(name, weights, options, catalog.Host(Ported, functools.partial(download, progress=progress)))


def builder(
    name: str, known: type[WeightsEnum], doc: str, *, backbone: str | None = None, trained_backbone: bool = True,
    make: Callable[[str, catalog.WeightsName, bool, dict[str, object]], nn.Module] = _from_catalog,
) -> Builder:  # fmt: skip
    """Declare the function that builds the model `name`, perhaps on the classifier named `backbone`."""

    def build(*, weights: WeightsChoice = None, progress: bool = True, **kwargs: Any) -> nn.Module:
        if backbone is not None:
            wanted = kwargs.pop("pretrained_backbone", kwargs.get("weights_backbone", trained_backbone))
            kwargs["weights_backbone"] = _name_of(wanted, _WEIGHTS[backbone])
        return make(name, _name_of(weights, known), progress, kwargs)

    @functools.wraps(build)
    def with_older_spellings(
        pretrained: WeightsChoice = None, progress: bool = True, *, weights: WeightsChoice = None, **kwargs: object
    ) -> nn.Module:
        return build(weights=pretrained if weights is None else weights, progress=progress, **kwargs)

    package = known.__module__.removeprefix("pangrad.dialects.").rpartition(".")[0]
    declare = public.reporting(package)(name=name, doc=doc + _USAGE.format(weights=known.__name__))
    _BUILDERS[name], _WEIGHTS[name] = declare(with_older_spellings), known
    return _BUILDERS[name]


def _all_builders() -> dict[str, Builder]:
    for package in ("detection", "segmentation"):  # which load on first use
        importlib.import_module(f"{__package__}.{package}")
    return _BUILDERS


@public
def list_models(
    module: ModuleType | None = None, include: Iterable[str] | str | None = None,
    exclude: Iterable[str] | str | None = None,
) -> list[str]:  # fmt: skip
    """The models' names, perhaps only those of one `module`, and filtered by one or several wildcard patterns."""
    home = module and module.__name__.removeprefix("pangrad.dialects.")
    wanted, unwanted = ([x] if isinstance(x, str) else list(x) for x in (include or "*", exclude or ()))
    names = [name for name, build in _all_builders().items() if home in (None, build.__module__)]
    names = [name for name in names if any(fnmatch(name, pattern) for pattern in wanted)]
    return sorted(name for name in names if not any(fnmatch(name, pattern) for pattern in unwanted))


@public
def get_model_builder(name: str) -> Builder:
    """The function that builds the model of this name."""
    if name.lower() not in _BUILDERS and name.lower() not in _all_builders():
        raise ValueError(f"Unknown model {name}; pangrad has {', '.join(list_models())}.")
    return _BUILDERS[name.lower()]


@public
def get_model(name: str, **config: object) -> nn.Module:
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
    for known in map(get_model_weights, _all_builders()):
        if known.__name__ == kind:
            return known[member]
    raise ValueError(f"Unknown weights {name!r}; a name looks like 'ResNet50_Weights.IMAGENET1K_V1'.")
