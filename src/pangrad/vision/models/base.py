"""What the models share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, MutableMapping
from types import ModuleType, SimpleNamespace
from typing import Any, ClassVar, TypeAlias, TypeVar

from pangrad import nn, ops
from pangrad.api.tensor import Tensor
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.nn.convolution import _Convolution

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
Layers: TypeAlias = ModuleType | SimpleNamespace  # `nn`, or a dialect's classes under its names
LayerMaker: TypeAlias = Callable[..., nn.Module]  # a layer's class, or a partial of one
ValueT = TypeVar("ValueT")
Maker = TypeVar("Maker", bound=LayerMaker)


class Part:
    """A module that builds itself out of other modules. A dialect's subclass builds itself out of the dialect's."""

    _nn: Layers = nn
    _counterparts: ClassVar[Mapping[Any, Any]] = {}

    @classmethod
    def _own(cls, maker: Maker) -> Maker:
        """The dialect's class for a native one. Anything else stays as it is."""
        return cls._counterparts.get(maker, maker)

    @staticmethod
    def _tensor(values: Operand) -> BaseTensor:
        """Numbers as a tensor on the default device, for a parameter or a buffer."""
        return ops.as_class(ops.asarray(values), Tensor)

    def _zeros_to_learn(self, *shape: int) -> BaseTensor:
        return self._nn.Parameter(ops.copy(ops.broadcast_to(self._tensor(0.0), shape)))

    def _older_names(self) -> Mapping[str, str]:
        """The names of children in files from earlier years, each with its name today."""
        return {}

    def _update_names(self, state: MutableMapping[str, ValueT], prefix: str) -> None:
        """Rename the entries for this module in a state dict that an earlier form of it has written."""
        for old, new in self._older_names().items():
            for kind in ("weight", "bias"):
                if f"{prefix}{old}.{kind}" in state:
                    state[f"{prefix}{new}.{kind}"] = state.pop(f"{prefix}{old}.{kind}")


class Network(Part, nn.Module):
    """A part that is no container."""

    def _init_for_relu(self, *, linear_std: float | None = None) -> None:
        """He's initialization of every convolution, and normal weights of the given spread for linear layers."""
        initialize(self, he_normal, None if linear_std is None else lambda x: nn.init.normal_(x, 0, linear_std))


class Classifier(Network):
    """(batch, 3, height, width) -> (batch, classes), by way of `features`, `avgpool` and `classifier`."""

    def _forward_impl(self, x: TensorT) -> TensorT:
        return self.classifier(ops.flatten(self.avgpool(self.features(x)), 1))

    def forward(self, x: TensorT) -> TensorT:
        return self._forward_impl(x)


Filler: TypeAlias = Callable[[BaseTensor], object]


def is_convolution(module: nn.Module) -> bool:
    """A native one or a dialect's."""
    return isinstance(module, _Convolution)


def initialize(model: nn.Module, convolutions: Filler | None, linear: Filler | None = None) -> None:
    """Fill the weights of each kind of layer that has a filler, and zero their biases."""
    for module in model.modules():
        fill = convolutions if is_convolution(module) else linear if isinstance(module, nn.Linear) else None
        if fill is not None:
            fill(module.weight)
            if module.bias is not None:
                nn.init.zeros_(module.bias)


def he_normal(weight: BaseTensor) -> None:
    nn.init.kaiming_normal_(weight, mode="fan_out", nonlinearity="relu")


def rounded_channels(channels: float, multiple: int = 8, least: int | None = None) -> int:
    """The nearest multiple, or the next if that would lose over a tenth."""
    nearest = max(int(channels + multiple / 2) // multiple * multiple, least or multiple)
    return nearest + multiple if nearest < 0.9 * channels else nearest
