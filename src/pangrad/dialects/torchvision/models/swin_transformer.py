"""The Swin transformer and its second version, by Liu and others (2021, 2022)."""

from __future__ import annotations

from pangrad.dialects.kit import publish
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.vision.models import swin_transformer as native

__all__ = [
    "PatchMerging", "PatchMergingV2", "ShiftedWindowAttention", "ShiftedWindowAttentionV2", "SwinTransformerBlock",
    "SwinTransformerBlockV2", "SwinTransformer", "swin_b", "swin_s", "swin_t", "swin_v2_b", "swin_v2_s", "swin_v2_t",
    "Swin_B_Weights", "Swin_S_Weights", "Swin_T_Weights", "Swin_V2_B_Weights", "Swin_V2_S_Weights", "Swin_V2_T_Weights",
]  # fmt: skip


class PatchMerging(native.PatchMerging, Ported):
    """Halves the size and doubles the channels, with the normalization first."""


class PatchMergingV2(native.PatchMergingV2, Ported):
    """Halves the size and doubles the channels, with the normalization last."""


class ShiftedWindowAttention(native.ShiftedWindowAttention, Ported):
    """Self-attention within windows that are moved by `shift_size`, with a learned bias for each offset."""


class ShiftedWindowAttentionV2(native.ShiftedWindowAttentionV2, ShiftedWindowAttention):
    """Scores by the cosine of query and key, and computes the bias from the logarithm of each offset."""


class SwinTransformerBlock(native.SwinTransformerBlock, Ported):
    """Attention in windows and then two linear layers, each normalized first and added to its input."""


class SwinTransformerBlockV2(native.SwinTransformerBlockV2, SwinTransformerBlock):
    """Normalizes what is added, and not the input."""


class SwinTransformer(native.SwinTransformer, Ported):
    """(batch, 3, height, width) -> (batch, num_classes). Every second block shifts its windows by half their size."""


class Swin_B_Weights(WeightsEnum):
    """The published weights of `swin_b`."""

    IMAGENET1K_V1 = published("swin_b", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class Swin_S_Weights(WeightsEnum):
    """The published weights of `swin_s`."""

    IMAGENET1K_V1 = published("swin_s", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class Swin_T_Weights(WeightsEnum):
    """The published weights of `swin_t`."""

    IMAGENET1K_V1 = published("swin_t", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class Swin_V2_B_Weights(WeightsEnum):
    """The published weights of `swin_v2_b`."""

    IMAGENET1K_V1 = published("swin_v2_b", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class Swin_V2_S_Weights(WeightsEnum):
    """The published weights of `swin_v2_s`."""

    IMAGENET1K_V1 = published("swin_v2_s", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class Swin_V2_T_Weights(WeightsEnum):
    """The published weights of `swin_v2_t`."""

    IMAGENET1K_V1 = published("swin_v2_t", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


swin_b = builder("swin_b", Swin_B_Weights, "The base Swin transformer.")
swin_s = builder("swin_s", Swin_S_Weights, "The small Swin transformer.")
swin_t = builder("swin_t", Swin_T_Weights, "The tiny Swin transformer.")
swin_v2_b = builder("swin_v2_b", Swin_V2_B_Weights, "The base Swin transformer, second version.")
swin_v2_s = builder("swin_v2_s", Swin_V2_S_Weights, "The small Swin transformer, second version.")
swin_v2_t = builder("swin_v2_t", Swin_V2_T_Weights, "The tiny Swin transformer, second version.")

publish(
    "torchvision.models.swin_transformer",
    PatchMerging,
    PatchMergingV2,
    ShiftedWindowAttention,
    ShiftedWindowAttentionV2,
    SwinTransformerBlock,
    SwinTransformerBlockV2,
    SwinTransformer,
)
