"""Reading a model's inner layers."""

from pangrad.dialects.kit import publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torchvision._ported import Ported
from pangrad.vision.models import layers


class IntermediateLayerGetter(layers.IntermediateLayerGetter, Ported, nn.ModuleDict):
    """Runs a model's children in turn, and gives the outputs of those in `return_layers` under their new names."""


publish("torchvision.models._utils", IntermediateLayerGetter)
