"""The layer that mixes groups of channels."""

from __future__ import annotations

from pangrad import nn
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import functional as F
from pangrad.dialects.torch.nn.modules.module import Module


class ChannelShuffle(nn.ChannelShuffle, Module):
    """Interleaves `groups` equal runs of channels."""

    def forward(self, input: Tensor) -> Tensor:  # type: ignore[override]
        return F.channel_shuffle(input, self.groups)


__all__ = publish("torch.nn.modules.channelshuffle", ChannelShuffle)
