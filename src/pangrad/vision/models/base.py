"""What the models share."""

from __future__ import annotations

from typing import Any

from pangrad import nn


class Network(nn.Module):
    """A module built from the layers in `_nn`, which a dialect's subclass replaces with its own."""

    _nn: Any = nn

    def _init_for_relu(self, *, linear_std: float | None = None) -> None:
        """He's initialization of every convolution, and normal weights of the given spread for linear layers."""
        for module in self.modules():
            if isinstance(module, self._nn.Conv2d):
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
            elif isinstance(module, self._nn.Linear) and linear_std is not None:
                nn.init.normal_(module.weight, 0, linear_std)
            else:
                continue
            if module.bias is not None:
                nn.init.zeros_(module.bias)
