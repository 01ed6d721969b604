"""Small layers that many image models are made of."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Mapping, MutableMapping, Sequence
from typing import ClassVar

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.vision.models.base import LayerMaker, Network, Part, ValueT

Sizes = int | Sequence[int]


class ConvNormActivation(Part, nn.Sequential):
    """A convolution, a normalization and an activation. It keeps the size, and has no bias beside a norm."""

    _axes: ClassVar[int] = 2

    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: Sizes = 3, stride: Sizes = 1,
        padding: Sizes | str | None = None, groups: int = 1, norm_layer: LayerMaker | None = nn.BatchNorm2d,
        activation_layer: LayerMaker | None = nn.ReLU, dilation: Sizes = 1, inplace: bool | None = True,
        bias: bool | None = None, conv_layer: LayerMaker = nn.Conv2d,
    ) -> None:  # fmt: skip
        if padding is None:
            sizes, gaps = (x if isinstance(x, Sequence) else [x] * self._axes for x in (kernel_size, dilation))
            padding = tuple((size - 1) // 2 * gap for size, gap in zip(sizes, gaps, strict=True))
        options = {"dilation": dilation, "groups": groups, "bias": norm_layer is None if bias is None else bias}
        layers = [self._own(conv_layer)(in_channels, out_channels, kernel_size, stride, padding, **options)]
        if norm_layer is not None:
            layers.append(self._own(norm_layer)(out_channels))
        if activation_layer is not None:
            layers.append(self._own(activation_layer)(**{} if inplace is None else {"inplace": inplace}))
        super().__init__(*layers)
        self.out_channels = out_channels


class Conv2dNormActivation(ConvNormActivation):
    """`ConvNormActivation` for images."""


class SqueezeExcitation(Network):
    """Scales each channel by a gate that is computed from the means of all channels (Hu et al., 2017)."""

    def __init__(
        self, input_channels: int, squeeze_channels: int, activation: LayerMaker = nn.ReLU,
        scale_activation: LayerMaker = nn.Sigmoid,
    ) -> None:  # fmt: skip
        super().__init__()
        self.avgpool = self._nn.AdaptiveAvgPool2d(1)
        self.fc1 = self._nn.Conv2d(input_channels, squeeze_channels, 1)
        self.fc2 = self._nn.Conv2d(squeeze_channels, input_channels, 1)
        self.activation, self.scale_activation = self._own(activation)(), self._own(scale_activation)()

    def _scale(self, input: BaseTensor) -> BaseTensor:
        return self.scale_activation(self.fc2(self.activation(self.fc1(self.avgpool(input)))))

    def forward(self, input: TensorT) -> TensorT:
        return self._scale(input) * input


class LinearStack(Part, nn.Sequential):
    """Linear layers of `hidden_channels`, with a normalization, an activation and dropout between them."""

    def __init__(
        self, in_channels: int, hidden_channels: Sequence[int], norm_layer: LayerMaker | None = None,
        activation_layer: LayerMaker = nn.ReLU, inplace: bool | None = None, bias: bool = True, dropout: float = 0.0,
    ) -> None:  # fmt: skip
        options = {} if inplace is None else {"inplace": inplace}
        layers = []
        for place, (before, width) in enumerate(zip([in_channels, *hidden_channels], hidden_channels, strict=False), 1):
            layers.append(self._nn.Linear(before, width, bias=bias))
            if place < len(hidden_channels):
                layers += [norm_layer(width)] if norm_layer else []
                layers.append(self._own(activation_layer)(**options))
            layers.append(self._nn.Dropout(dropout, **options))
        super().__init__(*layers)

    def _init_for_transformer(self) -> None:
        for layer in self:
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                nn.init.normal_(layer.bias, std=1e-6)


class Permute(Network):
    """Puts the axes in the order `dims`."""

    def __init__(self, dims: Sequence[int]) -> None:
        super().__init__()
        self.dims = dims

    def forward(self, x: TensorT) -> TensorT:
        return ops.permute_dims(x, tuple(self.dims))


def stochastic_depth(x: TensorT, p: float, mode: str, training: bool = True) -> TensorT:
    if mode not in ("batch", "row"):
        raise ValueError(f"mode is 'batch' or 'row', not {mode!r}.")
    if not 0 <= p <= 1:
        raise ValueError(f"The probability of dropping is from 0 to 1, not {p}.")
    if not training or p == 0:
        return x
    return ops.dropout(x, p, shape=(ops.shape(x)[0] if mode == "row" else 1, *[1] * (ops.ndim(x) - 1)))


class StochasticDepth(Network):
    """While training, zeroes each "row", or the whole "batch", with probability `p`, and scales up what is kept."""

    def __init__(self, p: float, mode: str) -> None:
        super().__init__()
        self.p, self.mode = p, mode

    def forward(self, input: TensorT) -> TensorT:
        return stochastic_depth(input, self.p, self.mode, self.training)

    def extra_repr(self) -> str:
        return f"p={self.p}, mode={self.mode}"


class FrozenBatchNorm2d(Network):
    """Batch normalization whose statistics, scale and shift are all buffers, and never change."""

    def __init__(self, num_features: int, eps: float = 1e-5) -> None:
        super().__init__()
        self.eps = eps
        for name, start in (("weight", 1.0), ("bias", 0.0), ("running_mean", 0.0), ("running_var", 1.0)):
            self.register_buffer(name, self._tensor([start] * num_features))

    def _update_names(self, state: MutableMapping[str, ValueT], prefix: str) -> None:
        state.pop(f"{prefix}num_batches_tracked", None)

    def forward(self, x: TensorT) -> TensorT:
        scale = self.weight * ops.rsqrt(self.running_var + self.eps)
        return x * ops.reshape(scale, (-1, 1, 1)) + ops.reshape(self.bias - self.running_mean * scale, (-1, 1, 1))

    def extra_repr(self) -> str:
        return f"{ops.shape(self.weight)[0]}, eps={self.eps}"


class IntermediateLayerGetter(Part, nn.ModuleDict):
    """Runs a model's children in turn, and gives the outputs of those in `return_layers` under their new names."""

    def __init__(self, model: nn.Module, return_layers: Mapping[str, str]) -> None:
        children = dict(model.named_children())
        if unknown := set(return_layers) - set(children):
            raise ValueError(f"return_layers are not present in model: {', '.join(sorted(map(str, unknown)))}.")
        last = max(map(list(children).index, return_layers))
        super().__init__(OrderedDict(list(children.items())[: last + 1]))
        self.return_layers = return_layers

    def forward(self, x: TensorT) -> OrderedDict[str, TensorT]:
        found = OrderedDict()
        for name, child in self.items():
            x = child(x)
            if name in self.return_layers:
                found[self.return_layers[name]] = x
        return found
