"""Reading a model's inner layers."""

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.vision.models import layers
from pangrad.vision.models.base import rounded_channels


class IntermediateLayerGetter(layers.IntermediateLayerGetter, Ported, nn.ModuleDict):
    """Runs a model's children in turn, and gives the outputs of those in `return_layers` under their new names."""


def _make_divisible(v: float, divisor: int, min_value: int | None = None) -> int:
    return rounded_channels(v, divisor, min_value)


publish("torchvision.models._utils", IntermediateLayerGetter)
