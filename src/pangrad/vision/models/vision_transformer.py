"""The vision transformer (Dosovitskiy et al., 2020)."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pangrad import nn, ops
from pangrad.core.errors import ShapeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.vision.models.base import LayerMaker, Network
from pangrad.vision.models.layers import Conv2dNormActivation, LinearStack


class ConvStemConfig(NamedTuple):
    """One of the convolutions that may stand in place of the projection of patches."""

    out_channels: int
    kernel_size: int
    stride: int
    norm_layer: LayerMaker = nn.BatchNorm2d
    activation_layer: LayerMaker = nn.ReLU


class MLPBlock(LinearStack):
    """Two linear layers with GELU between them."""

    def __init__(self, in_dim: int, mlp_dim: int, dropout: float) -> None:
        super().__init__(in_dim, [mlp_dim, in_dim], activation_layer=nn.GELU, dropout=dropout)
        self._init_for_transformer()

    def _older_names(self) -> dict[str, str]:
        return {"linear_1": "0", "linear_2": "3"}


class EncoderBlock(Network):
    """Self-attention and then an `MLPBlock`, each normalized first and added to its input."""

    def __init__(
        self, num_heads: int, hidden_dim: int, mlp_dim: int, dropout: float, attention_dropout: float,
        norm_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, self.num_heads = self._nn, num_heads
        norm = norm_layer or partial(layers.LayerNorm, eps=1e-6)
        self.ln_1 = norm(hidden_dim)
        self.self_attention = layers.MultiheadAttention(hidden_dim, num_heads, attention_dropout, batch_first=True)
        self.dropout = layers.Dropout(dropout)
        self.ln_2 = norm(hidden_dim)
        self.mlp = self._own(MLPBlock)(hidden_dim, mlp_dim, dropout)

    def forward(self, input: TensorT) -> TensorT:
        x = self.ln_1(input)
        x = self.dropout(self.self_attention(x, x, x, need_weights=False)[0]) + input
        return x + self.mlp(self.ln_2(x))


class Encoder(Network):
    """Adds learned positions to (batch, seq_length, hidden_dim), and runs `num_layers` blocks."""

    def __init__(
        self, seq_length: int, num_layers: int, num_heads: int, hidden_dim: int, mlp_dim: int, dropout: float,
        attention_dropout: float, norm_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, block = self._nn, self._own(EncoderBlock)
        norm = norm_layer or partial(layers.LayerNorm, eps=1e-6)
        self.pos_embedding = nn.init.normal_(self._zeros_to_learn(1, seq_length, hidden_dim), std=0.02)
        self.dropout = layers.Dropout(dropout)
        self.layers = layers.Sequential()
        for place in range(num_layers):
            made = block(num_heads, hidden_dim, mlp_dim, dropout, attention_dropout, norm)
            self.layers.add_module(f"encoder_layer_{place}", made)
        self.ln = norm(hidden_dim)

    def forward(self, input: TensorT) -> TensorT:
        return self.ln(self.layers(self.dropout(input + self.pos_embedding)))


class VisionTransformer(Network):
    """(batch, 3, image_size, image_size) -> (batch, num_classes), read from a token that precedes the patches."""

    def __init__(
        self, image_size: int, patch_size: int, num_layers: int, num_heads: int, hidden_dim: int, mlp_dim: int,
        dropout: float = 0.0, attention_dropout: float = 0.0, num_classes: int = 1000,
        representation_size: int | None = None, norm_layer: LayerMaker | None = None,
        conv_stem_configs: Sequence[ConvStemConfig] | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        if image_size % patch_size:
            raise ShapeError(f"Images of {image_size} pixels can't be cut into patches of {patch_size}.")
        layers = self._nn
        self.image_size, self.patch_size, self.hidden_dim, self.mlp_dim = image_size, patch_size, hidden_dim, mlp_dim
        self.dropout, self.attention_dropout, self.num_classes = dropout, attention_dropout, num_classes
        self.representation_size, self.seq_length = representation_size, (image_size // patch_size) ** 2 + 1
        self.norm_layer = norm_layer or partial(layers.LayerNorm, eps=1e-6)
        stem = conv_stem_configs
        self.conv_proj = layers.Conv2d(3, hidden_dim, patch_size, patch_size) if stem is None else self._stem(stem)
        self.class_token = self._zeros_to_learn(1, 1, hidden_dim)
        self.encoder = self._own(Encoder)(
            self.seq_length, num_layers, num_heads, hidden_dim, mlp_dim, dropout, attention_dropout, self.norm_layer
        )
        heads: OrderedDict[str, nn.Module] = OrderedDict()
        if representation_size is not None:
            heads.update(pre_logits=layers.Linear(hidden_dim, representation_size), act=layers.Tanh())
        heads["head"] = layers.Linear(representation_size or hidden_dim, num_classes)
        self.heads = layers.Sequential(heads)
        projection = self.conv_proj if stem is None else self.conv_proj.conv_last
        if stem is None:
            nn.init.trunc_normal_(projection.weight, std=math.sqrt(1 / (3 * patch_size**2)))
        else:
            nn.init.normal_(projection.weight, std=math.sqrt(2 / hidden_dim))
        if representation_size is not None:
            nn.init.trunc_normal_(heads["pre_logits"].weight, std=math.sqrt(1 / hidden_dim))
            nn.init.zeros_(heads["pre_logits"].bias)
        for zeroed in (projection.bias, heads["head"].weight, heads["head"].bias):
            nn.init.zeros_(zeroed)

    def _stem(self, configs: Sequence[ConvStemConfig]) -> nn.Module:
        stem, inputs = self._nn.Sequential(), 3
        for place, (outputs, kernel, stride, norm, activation) in enumerate(configs):
            unit = self._own(Conv2dNormActivation)(inputs, outputs, kernel, stride, None, 1, norm, activation)
            stem.add_module(f"conv_bn_relu_{place}", unit)
            inputs = outputs
        stem.add_module("conv_last", self._nn.Conv2d(inputs, self.hidden_dim, 1))
        return stem

    def _process_input(self, x: BaseTensor) -> BaseTensor:
        """The patches, as (batch, count, hidden_dim)."""
        if ops.shape(x)[2:] != (self.image_size, self.image_size):
            raise ShapeError(f"This model takes images of {self.image_size} x {self.image_size}, not {ops.shape(x)}.")
        return ops.swapaxes(ops.flatten(self.conv_proj(x), 2), 1, 2)

    def forward(self, x: TensorT) -> TensorT:
        patches = self._process_input(x)
        token = ops.broadcast_to(self.class_token, (ops.shape(x)[0], 1, self.hidden_dim))
        return self.heads(self.encoder(ops.concat([token, patches], axis=1))[:, 0])


def resized_positions(positions: TensorT, side: int, mode: str) -> TensorT:
    """An encoder's positions, (1, 1 + patches, width), for a square of `side` patches each way."""
    count, width = ops.shape(positions)[1] - 1, ops.shape(positions)[2]
    if math.isqrt(count) ** 2 != count:
        raise ShapeError(f"{count} patches don't form a square.")
    token, patches = ops.split(positions, (1, count), 1)
    square = ops.reshape(ops.swapaxes(patches, 1, 2), (1, width, math.isqrt(count), -1))
    square = nn.functional.interpolate(square, side, mode=mode, align_corners=True)
    return ops.concat([token, ops.swapaxes(ops.flatten(square, 2), 1, 2)], axis=1)
