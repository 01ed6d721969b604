"""Layers that hold other layers, or parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from pangrad.dialects.paddle._tensor import Parameter
from pangrad.dialects.paddle.nn._base import Layer
from pangrad.nn.holders import Keyed, Listed


class Sequential(Listed, Layer):
    """Calls its layers in turn, each on the output of the last. Give layers, or pairs of a name and a layer.

    model = Sequential(Linear(784, 128), ReLU(), Linear(128, 10))
    model[0].weight
    """

    def __init__(self, *layers: Layer | tuple[str, Layer] | Mapping[str, Layer]) -> None:
        super().__init__()
        for place, layer in enumerate(layers):
            if isinstance(layer, Mapping):
                self._modules.update(layer)
            elif isinstance(layer, tuple | list):
                self.add_sublayer(*layer)
            else:
                self.add_sublayer(str(place), layer)

    def _slice(self, members: list[tuple[str, Layer]]) -> Sequential:
        return Sequential(*(layer for _, layer in members))

    def __delitem__(self, index: int | str | slice) -> None:
        """The other layers keep their names, and so their keys in a file."""
        for name in list(self._modules)[index] if isinstance(index, slice) else [self._name_of(index)]:
            del self._modules[name]

    def forward(self, input: Any) -> Any:
        for layer in self._modules.values():
            input = layer(input)
        return input


class LayerList(Listed, Layer):
    """A list whose layers are registered, as those in a plain list are not."""

    def __init__(self, sublayers: Iterable[Layer] | None = None) -> None:
        super().__init__()
        self.extend(sublayers or ())

    def _slice(self, members: list[tuple[str, Layer]]) -> LayerList:
        return LayerList(layer for _, layer in members)

    def pop(self, key: int | slice) -> Layer:
        taken = self[key]
        del self[key]
        return taken


class ParameterList(Listed, Layer):
    """A list whose parameters are registered."""

    _registry = "_parameters"

    def __init__(self, parameters: Iterable[Parameter] | None = None) -> None:
        super().__init__()
        self.extend(parameters or ())


class LayerDict(Keyed, Layer):
    """A dictionary whose layers are registered."""

    def __init__(self, sublayers: Mapping[str, Layer] | Iterable[tuple[str, Layer]] | None = None) -> None:
        super().__init__()
        self.update(sublayers or ())


class ParameterDict(Keyed, Layer):
    """A dictionary whose parameters are registered."""

    _registry = "_parameters"

    def __init__(self, parameters: Mapping[str, Parameter] | Iterable[tuple[str, Parameter]] | None = None) -> None:
        super().__init__()
        self.update(parameters or ())
