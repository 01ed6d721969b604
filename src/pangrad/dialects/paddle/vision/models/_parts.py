"""What Paddle's networks are made of. The names of their layers are the keys of its files of weights."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias, TypedDict, TypeVar

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import nn
from pangrad.dialects.paddle._arguments import Window
from pangrad.dialects.paddle._files import load
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn.initializer import Uniform
from pangrad.vision.downloads import MissingDataError

Network = TypeVar("Network", bound=nn.Layer)
Maker: TypeAlias = Callable[..., nn.Layer]


class Head(TypedDict, total=False):
    """The keywords with which a network's last layers are chosen."""

    num_classes: int
    with_pool: bool


def chain(**layers: nn.Layer) -> nn.Sequential:
    return nn.Sequential(layers)


def unit(
    inputs: int, outputs: int, size: Window = 1, stride: int = 1, *, padded: bool = True, groups: int = 1,
    norm: Maker = nn.BatchNorm2D, activation: Maker | None = nn.ReLU,
) -> nn.Sequential:  # fmt: skip
    """A convolution, its normalization and its activation."""
    padding = [side // 2 * padded for side in ((size, size) if isinstance(size, int) else size)]
    convolution = nn.Conv2D(inputs, outputs, size, stride, padding, groups=groups, bias_attr=False)
    return nn.Sequential(convolution, norm(outputs), *([activation()] if activation else []))


def even(fan_in: float) -> Uniform:
    return Uniform(-(fan_in**-0.5), fan_in**-0.5)


def scaling_dropout(rate: float) -> nn.Dropout:
    return nn.Dropout(rate, mode="downscale_in_infer")


class Branches(nn.Layer):
    """Runs each branch on the input, and joins their channels. The layers of all are its own, under their names."""

    def __init__(self, *branches: dict[str, nn.Layer]) -> None:
        super().__init__()
        self._routes = [list(branch) for branch in branches]
        for branch in branches:
            self._sub_layers.update(branch)

    def _along(self, route: Sequence[str], x: Tensor) -> Tensor:
        for name in route:
            x = self._sub_layers[name](x)
        return x

    def forward(self, x: Tensor) -> Tensor:
        return ops.concat([self._along(route, x) for route in self._routes], axis=1)


class Stack(nn.Layer):
    """A network that runs its layers in the order in which they were added. Without classes it gives features."""

    def __init__(self, num_classes: int, with_pool: bool) -> None:
        super().__init__()
        self.num_classes, self.with_pool = num_classes, with_pool

    def _finish(self, pool: str, head: Callable[[], dict[str, nn.Layer]]) -> None:
        if self.with_pool:
            self.add_sublayer(pool, nn.AdaptiveAvgPool2D(1))
        if self.num_classes > 0:
            self._sub_layers.update(_flatten=nn.Flatten(), **head())

    def forward(self, x: Tensor) -> Tensor:
        for layer in self._sub_layers.values():
            x = layer(x)
        return x


def loaded(network: Network, file: str, pretrained: bool) -> Network:
    if pretrained:
        path = Path.home() / ".cache" / "paddle" / "hapi" / "weights" / f"{file}.pdparams"
        if not path.is_file():
            raise MissingDataError(f"pangrad doesn't download Paddle's pretrained weights. Put them at {path}.")
        network.set_state_dict(load(path))
    return network


def builder(name: str, file: str, network: Callable[..., Network], *fixed: object) -> Callable[..., Network]:
    @public(name=name, doc=f"A `{network.__name__}`, which takes the other keywords.")
    def build(pretrained: bool = False, **kwargs: object) -> Network:
        return loaded(network(*fixed, **kwargs), file, pretrained)

    return build
