"""Recurrent layers and cells."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from pangrad import nn, ops
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn import init
from pangrad.dialects.torch.nn.modules.module import Module
from pangrad.nn import recurrent
from pangrad.nn.packing import PackedSequence
from pangrad.ops.precision import cast, narrowing


class _Recurrent(recurrent._Recurrent, Module):
    def reset_parameters(self) -> None:
        bound = self.hidden_size**-0.5
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)


class RNNBase(recurrent.RNNBase, _Recurrent):
    """What `RNN`, `LSTM` and `GRU` share. `mode` is "RNN_TANH", "RNN_RELU", "LSTM" or "GRU"."""

    @public  # no public function stands for the fused steps, so overrides see this call
    def forward(self, input: Tensor | PackedSequence, hx: Any = None) -> tuple[Any, Any]:  # type: ignore[override]
        """The outputs, and the last state. Under autocast the steps take float32, and the results are rounded."""
        outputs, last = super().forward(input, hx)
        packed = isinstance(outputs, PackedSequence)
        if self.mode == "GRU" or (narrow := narrowing().on(ops.device(outputs.data if packed else outputs))) is None:
            return outputs, last
        outputs = outputs._replace(data=cast(outputs.data, narrow)) if packed else cast(outputs, narrow)
        return outputs, tuple(cast(part, narrow) for part in last) if self.mode == "LSTM" else cast(last, narrow)

    @property
    def all_weights(self) -> list[list[Tensor]]:
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @cached_property
    def _all_weights(self) -> list[list[str]]:
        """The names for each layer and direction. Programs walk them to set the forget gates' biases."""
        return [self._names(suffix) for suffixes in self._suffixes() for suffix in suffixes]

    @cached_property
    def _flat_weights_names(self) -> list[str]:
        return [name for names in self._all_weights for name in names]

    def flatten_parameters(self) -> None:
        """The weights need not lie in one block."""

    def __getstate__(self) -> dict[str, object]:
        """With the lists that the original reads from a pickle."""
        names = self._flat_weights_names
        lists = {"_all_weights": self._all_weights, "_flat_weights_names": names}
        return {**super().__getstate__(), **lists, "_flat_weights": [self._parameters.get(name) for name in names]}


class RNN(nn.RNN, RNNBase):
    """The plain recurrent layer, whose `nonlinearity` is "tanh" or "relu". Its other arguments are `LSTM`'s."""


class LSTM(nn.LSTM, RNNBase):
    """Long short-term memory: a sequence -> its outputs, and the last state (hidden, cell).

    Args:
        input_size: the features of each step.
        hidden_size: the features of the state and of each direction's output.
        num_layers: how many layers are stacked, with `dropout` between them.
        batch_first: whether sequences are (batch, time, features), and not (time, batch, features). A state is
            (num_layers * directions, batch, hidden_size) either way.
        bidirectional: whether a second set of weights reads the sequence backwards.
        proj_size: a smaller size to which the hidden state is projected.

    Example:
        >>> outputs, (hidden, cell) = nn.LSTM(10, 32, batch_first=True)(torch.zeros(8, 5, 10))
        >>> outputs.shape, hidden.shape
        (torch.Size([8, 5, 32]), torch.Size([1, 8, 32]))
    """


class GRU(nn.GRU, RNNBase):
    """Gated recurrent units: a sequence -> its outputs, and the last hidden state. The arguments are `LSTM`'s."""


class RNNCellBase(recurrent.RNNCellBase, _Recurrent):
    """What the three cells share."""

    @public
    def forward(self, input: Tensor, hx: Tensor | tuple[Tensor, Tensor] | None = None) -> Any:  # type: ignore[override]
        """The next state."""
        return super().forward(input, hx)


class RNNCell(nn.RNNCell, RNNCellBase):
    """One step of `RNN`: (batch, input_size) and a state (batch, hidden_size) -> the next state."""

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        super().__setstate__({"mode": f"RNN_{state['nonlinearity'].upper()}", **state})


class LSTMCell(nn.LSTMCell, RNNCellBase):
    """One step of `LSTM`: (batch, input_size) and a state (hidden, cell) -> the next state."""

    mode = "LSTM"  # the original's pickles don't say


class GRUCell(nn.GRUCell, RNNCellBase):
    """One step of `GRU`: (batch, input_size) and a state (batch, hidden_size) -> the next state."""

    mode = "GRU"


__all__ = publish("torch.nn.modules.rnn", RNNBase, RNN, LSTM, GRU, RNNCellBase, RNNCell, LSTMCell, GRUCell)
