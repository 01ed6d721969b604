"""The vision transformer, by Dosovitskiy and others (2020)."""

from __future__ import annotations

from collections import OrderedDict

from pangrad.dialects.kit import public, publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torchvision._ported import Ported
from pangrad.dialects.torchvision.models._api import builder
from pangrad.dialects.torchvision.models._weights import WeightsEnum, published
from pangrad.dialects.torchvision.ops.misc import MLP
from pangrad.vision.models import vision_transformer as native
from pangrad.vision.models.vision_transformer import ConvStemConfig

__all__ = [
    "MLPBlock", "EncoderBlock", "Encoder", "VisionTransformer", "ConvStemConfig", "interpolate_embeddings", "vit_b_16",
    "vit_b_32", "vit_h_14", "vit_l_16", "vit_l_32", "ViT_B_16_Weights", "ViT_B_32_Weights", "ViT_H_14_Weights",
    "ViT_L_16_Weights", "ViT_L_32_Weights",
]  # fmt: skip


class MLPBlock(native.MLPBlock, MLP):
    """Two linear layers with GELU between them."""


class EncoderBlock(native.EncoderBlock, Ported):
    """Self-attention and then an `MLPBlock`, each normalized first and added to its input."""


class Encoder(native.Encoder, Ported):
    """Adds learned positions to (batch, seq_length, hidden_dim), and runs `num_layers` blocks."""


class VisionTransformer(native.VisionTransformer, Ported):
    """(batch, 3, image_size, image_size) -> (batch, num_classes), read from a token that precedes the patches."""


@public
def interpolate_embeddings(
    image_size: int, patch_size: int, model_state: dict[str, Tensor], interpolation_mode: str = "bicubic",
    reset_heads: bool = False,
) -> dict[str, Tensor]:  # fmt: skip
    """Resize the positions in a state dict for images of another size. `reset_heads` then leaves the heads out."""
    positions, side = model_state["encoder.pos_embedding"], image_size // patch_size
    if positions.shape[1] == side * side + 1:
        return model_state
    model_state["encoder.pos_embedding"] = native.resized_positions(positions, side, interpolation_mode)
    return OrderedDict(x for x in model_state.items() if not x[0].startswith("heads")) if reset_heads else model_state


class ViT_B_16_Weights(WeightsEnum):
    """The published weights of `vit_b_16`."""

    IMAGENET1K_V1 = published("vit_b_16", "IMAGENET1K_V1")
    IMAGENET1K_SWAG_E2E_V1 = published("vit_b_16", "IMAGENET1K_SWAG_E2E_V1")
    IMAGENET1K_SWAG_LINEAR_V1 = published("vit_b_16", "IMAGENET1K_SWAG_LINEAR_V1")
    DEFAULT = IMAGENET1K_V1


class ViT_B_32_Weights(WeightsEnum):
    """The published weights of `vit_b_32`."""

    IMAGENET1K_V1 = published("vit_b_32", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


class ViT_H_14_Weights(WeightsEnum):
    """The published weights of `vit_h_14`."""

    IMAGENET1K_SWAG_E2E_V1 = published("vit_h_14", "IMAGENET1K_SWAG_E2E_V1")
    IMAGENET1K_SWAG_LINEAR_V1 = published("vit_h_14", "IMAGENET1K_SWAG_LINEAR_V1")
    DEFAULT = IMAGENET1K_SWAG_E2E_V1


class ViT_L_16_Weights(WeightsEnum):
    """The published weights of `vit_l_16`."""

    IMAGENET1K_V1 = published("vit_l_16", "IMAGENET1K_V1")
    IMAGENET1K_SWAG_E2E_V1 = published("vit_l_16", "IMAGENET1K_SWAG_E2E_V1")
    IMAGENET1K_SWAG_LINEAR_V1 = published("vit_l_16", "IMAGENET1K_SWAG_LINEAR_V1")
    DEFAULT = IMAGENET1K_V1


class ViT_L_32_Weights(WeightsEnum):
    """The published weights of `vit_l_32`."""

    IMAGENET1K_V1 = published("vit_l_32", "IMAGENET1K_V1")
    DEFAULT = IMAGENET1K_V1


vit_b_16 = builder("vit_b_16", ViT_B_16_Weights, "The base vision transformer, on patches of 16 pixels.")
vit_b_32 = builder("vit_b_32", ViT_B_32_Weights, "The base vision transformer, on patches of 32 pixels.")
vit_h_14 = builder("vit_h_14", ViT_H_14_Weights, "The huge vision transformer, on patches of 14 pixels.")
vit_l_16 = builder("vit_l_16", ViT_L_16_Weights, "The large vision transformer, on patches of 16 pixels.")
vit_l_32 = builder("vit_l_32", ViT_L_32_Weights, "The large vision transformer, on patches of 32 pixels.")

publish("torchvision.models.vision_transformer", MLPBlock, EncoderBlock, Encoder, VisionTransformer)
