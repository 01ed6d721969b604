"""The feature pyramid network, by Lin and others (2016)."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import partial

from pangrad import nn as native
from pangrad.dialects.kit import hints, publish
from pangrad.dialects.torch import nn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.ops.misc import Conv2dNormActivation
from pangrad.vision.models.base import LayerMaker, initialize

__all__ = ["ExtraFPNBlock", "LastLevelMaxPool", "LastLevelP6P7", "FeaturePyramidNetwork"]


Pyramid = tuple[list[Tensor], list[str]]  # the maps, finest first, and their names


def _init_convolutions(module: nn.Module) -> None:
    initialize(module, lambda weight: native.init.kaiming_uniform_(weight, a=1))


class ExtraFPNBlock(nn.Module):
    """Adds levels to a pyramid. Its `forward` takes the pyramid's maps, the backbone's maps and their names."""


class LastLevelMaxPool(ExtraFPNBlock):
    """Adds the level "pool": every second pixel of the coarsest."""

    @hints("y")
    def forward(self, x: list[Tensor], y: list[Tensor], names: list[str]) -> Pyramid:
        return [*x, F.max_pool2d(x[-1], 1, 2)], [*names, "pool"]


class LastLevelP6P7(ExtraFPNBlock):
    """Adds RetinaNet's two levels, from the pyramid's coarsest map if the channels fit, else from the backbone's."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.p6 = nn.Conv2d(in_channels, out_channels, 3, 2, 1)
        self.p7 = nn.Conv2d(out_channels, out_channels, 3, 2, 1)
        self.use_P5 = in_channels == out_channels
        _init_convolutions(self)

    def forward(self, p: list[Tensor], c: list[Tensor], names: list[str]) -> Pyramid:
        sixth = self.p6(p[-1] if self.use_P5 else c[-1])
        return [*p, sixth, self.p7(F.relu(sixth))], [*names, "p6", "p7"]


class FeaturePyramidNetwork(Ported):
    """Gives each of a dict of maps, finest first, `out_channels`, and adds to it what the coarser ones hold."""

    def __init__(
        self, in_channels_list: Sequence[int], out_channels: int, extra_blocks: ExtraFPNBlock | None = None,
        norm_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        unit = partial(Conv2dNormActivation, norm_layer=norm_layer, activation_layer=None)
        self.inner_blocks, self.layer_blocks = nn.ModuleList(), nn.ModuleList()
        for channels in in_channels_list:
            self.inner_blocks.append(unit(channels, out_channels, 1))
            self.layer_blocks.append(unit(out_channels, out_channels, 3))
        _init_convolutions(self)
        self.extra_blocks = extra_blocks

    def _older_names(self) -> dict[str, str]:
        units = [f"{kind}.{n}" for kind in ("inner_blocks", "layer_blocks") for n in range(len(self.inner_blocks))]
        return {unit: f"{unit}.0" for unit in units}

    def forward(self, x: Mapping[str, Tensor]) -> OrderedDict[str, Tensor]:
        names, maps, results, above = list(x), list(x.values()), list[Tensor](), None
        for level in reversed(range(len(maps))):
            lateral = self.inner_blocks[level](maps[level])
            above = lateral if above is None else lateral + F.interpolate(above, lateral.shape[-2:], mode="nearest")
            results.insert(0, self.layer_blocks[level](above))
        if self.extra_blocks is not None:
            results, names = self.extra_blocks(results, maps, names)
        return OrderedDict(zip(names, results, strict=True))


publish(
    "torchvision.ops.feature_pyramid_network", ExtraFPNBlock, LastLevelMaxPool, LastLevelP6P7, FeaturePyramidNetwork
)
