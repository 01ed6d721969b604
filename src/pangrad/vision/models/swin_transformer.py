"""The Swin transformer (Liu et al., 2021) and its second version (2022). Features are (batch, height, width, dim)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from pangrad import nn, ops
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.nn import functional
from pangrad.vision.models.base import LayerMaker, Network, initialize
from pangrad.vision.models.layers import LinearStack, Permute, StochasticDepth


def _padded(x: TensorT, multiples: Sequence[int]) -> TensorT:
    down, across = (-size % multiple for size, multiple in zip(ops.shape(x)[-3:-1], multiples, strict=True))
    return functional.pad(x, (0, 0, 0, across, 0, down)) if down or across else x


def _merged(x: TensorT) -> TensorT:
    """Each 2 x 2 pixels as one, column by column."""
    even = _padded(x, (2, 2))
    return ops.concat(
        [ops.getitem(even, np.s_[..., row::2, column::2, :]) for column in (0, 1) for row in (0, 1)], axis=-1
    )


class PatchMerging(Network):
    """Halves the size and doubles the channels, with the normalization first."""

    def __init__(self, dim: int, norm_layer: LayerMaker = nn.LayerNorm) -> None:
        super().__init__()
        self.dim, self.reduction = dim, self._nn.Linear(4 * dim, 2 * dim, bias=False)
        self.norm = self._own(norm_layer)(4 * dim)

    def forward(self, x: TensorT) -> TensorT:
        return self.reduction(self.norm(_merged(x)))


class PatchMergingV2(Network):
    """Halves the size and doubles the channels, with the normalization last."""

    def __init__(self, dim: int, norm_layer: LayerMaker = nn.LayerNorm) -> None:
        super().__init__()
        self.dim, self.reduction = dim, self._nn.Linear(4 * dim, 2 * dim, bias=False)
        self.norm = self._own(norm_layer)(2 * dim)

    def forward(self, x: TensorT) -> TensorT:
        return self.norm(self.reduction(_merged(x)))


@lru_cache(32)
def _seams(size: tuple[int, ...], window: tuple[int, ...], shift: tuple[int, ...]) -> np.ndarray:
    """(windows, 1, pixels, pixels): -100 between pixels that share a window only because the shift wraps around."""
    rows, columns = (np.arange(length) >= length - moved for length, moved in zip(size, shift, strict=True))
    tiles = (2 * rows[:, None] + columns).reshape(size[0] // window[0], window[0], -1, window[1])
    sides = tiles.swapaxes(1, 2).reshape(-1, 1, window[0] * window[1])
    return np.where(sides[..., None] == sides[..., None, :], np.float32(0), np.float32(-100))


class ShiftedWindowAttention(Network):
    """Self-attention within windows that are moved by `shift_size`, with a learned bias for each offset."""

    def __init__(
        self, dim: int, window_size: Sequence[int], shift_size: Sequence[int], num_heads: int, qkv_bias: bool = True,
        proj_bias: bool = True, attention_dropout: float = 0.0, dropout: float = 0.0,
    ) -> None:  # fmt: skip
        super().__init__()
        if len(window_size) != 2 or len(shift_size) != 2:
            raise ValueError(f"window_size and shift_size are (height, width), not {window_size} and {shift_size}.")
        self.window_size, self.shift_size, self.num_heads = window_size, shift_size, num_heads
        self.attention_dropout, self.dropout = attention_dropout, dropout
        self.qkv = self._nn.Linear(dim, 3 * dim, bias=qkv_bias)
        self.proj = self._nn.Linear(dim, dim, bias=proj_bias)
        self.define_relative_position_bias_table()
        self.define_relative_position_index()

    def define_relative_position_bias_table(self) -> None:
        offsets = math.prod(2 * side - 1 for side in self.window_size)
        table = self._zeros_to_learn(offsets, self.num_heads)
        self.relative_position_bias_table = nn.init.trunc_normal_(table, std=0.02)

    def define_relative_position_index(self) -> None:
        height, width = self.window_size
        down, across = (places[:, None] - places for places in np.indices((height, width)).reshape(2, -1))
        index = (down + height - 1) * (2 * width - 1) + across + width - 1
        self.register_buffer("relative_position_index", self._tensor(index.ravel()))

    def _for_each_pair(self, table: BaseTensor) -> BaseTensor:
        pixels = math.prod(self.window_size)
        pairs = ops.reshape(ops.embedding(table, self.relative_position_index), (1, pixels, pixels, -1))
        return ops.permute_dims(pairs, (0, 3, 1, 2))

    def get_relative_position_bias(self) -> BaseTensor:
        """(1, heads, pixels, pixels)"""
        return self._for_each_pair(self.relative_position_bias_table)

    def _projected(self, windows: TensorT) -> TensorT:
        return functional.linear(windows, self.qkv.weight, self.qkv.bias)

    def _scores(self, queries: TensorT, keys: BaseTensor) -> TensorT:
        return ops.matmul(queries * ops.shape(queries)[-1] ** -0.5, ops.matrix_transpose(keys))

    def forward(self, x: TensorT) -> TensorT:
        (batch, height, width, dim), (tall, wide) = ops.shape(x), self.window_size
        x = _padded(x, self.window_size)
        size = ops.shape(x)[1:3]
        shift = tuple(n * (side < whole) for n, side, whole in zip(self.shift_size, (tall, wide), size, strict=True))
        x = ops.roll(x, (-shift[0], -shift[1]), axis=(1, 2)) if any(shift) else x
        grid = (batch, size[0] // tall, size[1] // wide)
        windows = ops.swapaxes(ops.reshape(x, (batch, grid[1], tall, grid[2], wide, dim)), 2, 3)
        projected = self._projected(ops.reshape(windows, (batch, grid[1] * grid[2], tall * wide, dim)))
        by_head = ops.reshape(projected, (*ops.shape(projected)[:3], 3, self.num_heads, dim // self.num_heads))
        queries, keys, values = ops.unstack(ops.permute_dims(by_head, (3, 0, 1, 4, 2, 5)))
        scores = self._scores(queries, keys) + self.get_relative_position_bias()
        if any(shift):
            seams = ops.placed(_seams(size, (tall, wide), shift).copy(), ops.device(x), x._result)
            scores = scores + ops.astype(seams, ops.dtype(scores), copy=False)
        weights = functional.dropout(ops.softmax(scores), self.attention_dropout, self.training)
        mixed = ops.reshape(ops.swapaxes(ops.matmul(weights, values), 2, 3), (*grid, tall, wide, dim))
        mixed = functional.linear(mixed, self.proj.weight, self.proj.bias)
        x = ops.reshape(ops.swapaxes(functional.dropout(mixed, self.dropout, self.training), 2, 3), (batch, *size, dim))
        x = ops.roll(x, shift, axis=(1, 2)) if any(shift) else x
        return ops.contiguous(ops.getitem(x, (slice(None), slice(height), slice(width))))


class ShiftedWindowAttentionV2(ShiftedWindowAttention):
    """Scores by the cosine of query and key, and computes the bias from the logarithm of each offset."""

    def __init__(
        self, dim: int, window_size: Sequence[int], shift_size: Sequence[int], num_heads: int, qkv_bias: bool = True,
        proj_bias: bool = True, attention_dropout: float = 0.0, dropout: float = 0.0,
    ) -> None:  # fmt: skip
        super().__init__(dim, window_size, shift_size, num_heads, qkv_bias, proj_bias, attention_dropout, dropout)
        layers = self._nn
        self.logit_scale = nn.init.constant_(self._zeros_to_learn(num_heads, 1, 1), math.log(10))
        self.cpb_mlp = layers.Sequential(
            layers.Linear(2, 512), layers.ReLU(inplace=True), layers.Linear(512, num_heads, bias=False)
        )
        if qkv_bias:
            nn.init.zeros_(ops.detach(self.qkv.bias)[dim : 2 * dim])

    def define_relative_position_bias_table(self) -> None:
        axes = [np.linspace(-8, 8, 2 * side - 1) for side in self.window_size]
        offsets = np.stack(np.meshgrid(*axes, indexing="ij"), -1)[None]
        table = np.sign(offsets) * np.log2(abs(offsets) + 1) / 3
        self.register_buffer("relative_coords_table", self._tensor(table.tolist()))

    def get_relative_position_bias(self) -> BaseTensor:
        table = ops.reshape(self.cpb_mlp(self.relative_coords_table), (-1, self.num_heads))
        return 16 * ops.sigmoid(self._for_each_pair(table))

    def _projected(self, windows: TensorT) -> TensorT:
        if self.qkv.bias is None:
            return super()._projected(windows)
        for_queries, for_keys, for_values = ops.split(self.qkv.bias, [self.qkv.in_features] * 3)
        bias = ops.concat([for_queries, ops.zeros_like(for_keys), for_values])
        return functional.linear(windows, self.qkv.weight, bias)

    def _scores(self, queries: TensorT, keys: BaseTensor) -> TensorT:
        queries, keys = functional.normalize(queries, dim=-1), functional.normalize(keys, dim=-1)
        return ops.matmul(queries, ops.matrix_transpose(keys)) * ops.exp(ops.clip(self.logit_scale, max=math.log(100)))


class SwinTransformerBlock(Network):
    """Attention in windows and then two linear layers, each normalized first and added to its input."""

    _attention: LayerMaker = ShiftedWindowAttention

    def __init__(
        self, dim: int, num_heads: int, window_size: Sequence[int], shift_size: Sequence[int], mlp_ratio: float = 4.0,
        dropout: float = 0.0, attention_dropout: float = 0.0, stochastic_depth_prob: float = 0.0,
        norm_layer: LayerMaker = nn.LayerNorm, attn_layer: LayerMaker | None = None,
    ) -> None:  # fmt: skip
        super().__init__()
        norm, attention = self._own(norm_layer), attn_layer or self._own(self._attention)
        self.norm1 = norm(dim)
        self.attn = attention(
            dim, window_size, shift_size, num_heads, attention_dropout=attention_dropout, dropout=dropout
        )
        self.stochastic_depth = self._own(StochasticDepth)(stochastic_depth_prob, "row")
        self.norm2 = norm(dim)
        self.mlp = self._own(LinearStack)(dim, [int(dim * mlp_ratio), dim], activation_layer=nn.GELU, dropout=dropout)
        self.mlp._init_for_transformer()

    def forward(self, x: TensorT) -> TensorT:
        x = x + self.stochastic_depth(self.attn(self.norm1(x)))
        return x + self.stochastic_depth(self.mlp(self.norm2(x)))


class SwinTransformerBlockV2(SwinTransformerBlock):
    """Normalizes what is added, and not the input."""

    _attention = ShiftedWindowAttentionV2

    def forward(self, x: TensorT) -> TensorT:
        x = x + self.stochastic_depth(self.norm1(self.attn(x)))
        return x + self.stochastic_depth(self.norm2(self.mlp(x)))


class SwinTransformer(Network):
    """(batch, 3, height, width) -> (batch, num_classes). Every second block shifts its windows by half their size."""

    def __init__(
        self, patch_size: Sequence[int], embed_dim: int, depths: Sequence[int], num_heads: Sequence[int],
        window_size: Sequence[int], mlp_ratio: float = 4.0, dropout: float = 0.0, attention_dropout: float = 0.0,
        stochastic_depth_prob: float = 0.1, num_classes: int = 1000, norm_layer: LayerMaker | None = None,
        block: LayerMaker | None = None, downsample_layer: LayerMaker = PatchMerging,
    ) -> None:  # fmt: skip
        super().__init__()
        layers, self.num_classes, dim = self._nn, num_classes, embed_dim
        norm, total = norm_layer or partial(layers.LayerNorm, eps=1e-5), sum(depths)
        make = partial(
            self._own(block or SwinTransformerBlock), window_size=window_size, mlp_ratio=mlp_ratio, dropout=dropout,
            attention_dropout=attention_dropout, norm_layer=norm,
        )  # fmt: skip
        patches = layers.Conv2d(3, dim, tuple(patch_size), tuple(patch_size))
        self.features = layers.Sequential(layers.Sequential(patches, self._own(Permute)([0, 2, 3, 1]), norm(dim)))
        drops = (stochastic_depth_prob * place / max(total - 1, 1) for place in range(total))
        for stage, depth in enumerate(depths):
            if stage:
                self.features.append(self._own(downsample_layer)(dim, norm))
                dim *= 2
            shifts = ([place % 2 * (side // 2) for side in window_size] for place in range(depth))
            blocks = [make(dim, num_heads[stage], shift_size=n, stochastic_depth_prob=next(drops)) for n in shifts]
            self.features.append(layers.Sequential(*blocks))
        self.norm = norm(dim)
        self.permute = self._own(Permute)([0, 3, 1, 2])
        self.avgpool = layers.AdaptiveAvgPool2d(1)
        self.flatten = layers.Flatten(1)
        self.head = layers.Linear(dim, num_classes)
        initialize(self, None, partial(nn.init.trunc_normal_, std=0.02))

    def forward(self, x: TensorT) -> TensorT:
        return self.head(self.flatten(self.avgpool(self.permute(self.norm(self.features(x))))))
