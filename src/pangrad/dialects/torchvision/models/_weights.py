"""The enumerations of published weights."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

from pangrad.dialects.kit import hints
from pangrad.dialects.torch import hub, nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision.transforms._presets import ImageClassification, ObjectDetection, SemanticSegmentation
from pangrad.vision.models import published as files

_PRESETS: dict[str | None, Callable[..., nn.Module]] = {
    "voc": SemanticSegmentation, "coco": ObjectDetection, "person": ObjectDetection,
}  # fmt: skip


@dataclass(frozen=True)
class Weights:
    """Where a file of weights is, what makes the transform that prepares images for them, and facts about them."""

    url: str
    transforms: Callable[..., nn.Module] = field(compare=False)  # so that a pickled member is found again
    meta: dict[str, Any] = field(default_factory=dict, compare=False)


class WeightsEnum(enum.Enum):
    """The sets of weights that are published for one model. `DEFAULT` is the best."""

    @property
    def url(self) -> str:
        return str(self.value.url)

    @property
    def transforms(self) -> Callable[..., nn.Module]:
        return self.value.transforms

    @property
    def meta(self) -> dict[str, Any]:
        return self.value.meta

    @hints("check_hash")  # the file's checksum is always checked
    def get_state_dict(self, progress: bool = True, check_hash: bool = True, **kwargs: Any) -> dict[str, Tensor]:
        """The weights, which are downloaded once. `kwargs` are for `torch.hub.load_state_dict_from_url`."""
        return hub.load_state_dict_from_url(self.url, progress=progress, check_hash=True, **kwargs)

    @classmethod
    def _first(cls) -> Self:
        """Those that `pretrained=True` means."""
        return next((member for member in cls if member.name.endswith("_V1")), cls["DEFAULT"])

    @classmethod
    def verify(cls, weights: Self | str | None) -> Self | None:
        """A member from itself or its name; None stays None."""
        if isinstance(weights, str):
            return cls[weights.removeprefix(f"{cls.__name__}.")]
        if weights is not None and not isinstance(weights, cls):
            raise TypeError(f"Expected {cls.__name__}, a name or None as the weights, but got {weights!r}.")
        return weights

    def __repr__(self) -> str:
        return str(self)


def published(model: str, name: str) -> Weights:
    weights = files.weights_of(model)[name]
    meta = {**weights.facts, "categories": weights.classes and files.class_names(weights.classes)}
    meta["min_size"] = tuple(meta.get("min_size", (1, 1)))
    preset = _PRESETS.get(weights.classes, ImageClassification)
    return Weights(files.DOWNLOADS + weights.file, partial(preset, **weights.preparation), meta)
