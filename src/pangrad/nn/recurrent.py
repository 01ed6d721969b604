"""Recurrent layers and cells."""

from __future__ import annotations

from itertools import compress
from typing import Any, ClassVar

from pangrad.core.tensor import BaseTensor
from pangrad.nn import init
from pangrad.nn.functional.dropouts import check_rate
from pangrad.nn.functional.sequences import State, Weights, recurrent_cell, recurrent_layers
from pangrad.nn.module import Module
from pangrad.nn.packing import Lengths
from pangrad.ops.signatures import DeviceLike, DTypeLike

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
_FIELDS = dict(zip(("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"), Weights._fields, strict=True))


def _plain_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"An RNN's nonlinearity is 'tanh' or 'relu', not {nonlinearity!r}.")
    return f"RNN_{nonlinearity.upper()}"


class _Recurrent(Module):
    _usual: ClassVar[dict[str, object]]  # the repr leaves out settings that have these values
    proj_size = 0

    def __init__(self, mode: str, input_size: int, hidden_size: int, bias: bool) -> None:
        super().__init__()
        if hidden_size <= 0:
            raise ValueError(f"hidden_size must be positive, not {hidden_size}.")
        self.mode, self.input_size, self.hidden_size, self.bias = mode, input_size, hidden_size, bias

    def _add_weights(self, suffix: str, inputs: int, device: DeviceLike, dtype: DTypeLike) -> None:
        rows = _GATES[self.mode] * self.hidden_size
        shapes: dict[str, tuple[int, ...]] = {
            "weight_ih": (rows, inputs),
            "weight_hh": (rows, self.proj_size or self.hidden_size),
        }
        if self.bias:
            shapes.update(bias_ih=(rows,), bias_hh=(rows,))
        if self.proj_size:
            shapes.update(weight_hr=(self.proj_size, self.hidden_size))
        for name, shape in shapes.items():
            self.register_parameter(name + suffix, self._new_parameter(*shape, device=device, dtype=dtype))

    def _names(self, suffix: str) -> list[str]:
        present = (True, True, self.bias, self.bias, self.proj_size)
        return [name + suffix for name in compress(_FIELDS, present)]

    def _weights(self, suffix: str) -> Weights:
        return Weights(**{_FIELDS[name.removesuffix(suffix)]: getattr(self, name) for name in self._names(suffix)})

    def reset_parameters(self) -> None:
        bound = self.hidden_size**-0.5
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)

    def extra_repr(self) -> str:
        changed = [
            f"{name}={value}" for name, usual in self._usual.items() if (value := getattr(self, name, usual)) != usual
        ]
        return ", ".join([str(self.input_size), str(self.hidden_size), *changed])


def _as_state(hx: Any, paired: bool) -> State | None:
    if paired and isinstance(hx, BaseTensor):
        raise TypeError("An LSTM's state is a pair (hidden, cell), not one tensor.")
    return hx if hx is None or paired else (hx,)


class RNNBase(_Recurrent):
    """(time, batch, input_size) -> (time, batch, directions * hidden_size), and the last state.

    The batch may come first or be absent, or the input may be a `PackedSequence`. Whatever `batch_first` is, a state is
    (num_layers * directions, batch, hidden_size). `dropout` acts between layers.
    """

    _usual: ClassVar = {
        "proj_size": 0, "num_layers": 1, "bias": True, "batch_first": False, "dropout": 0, "bidirectional": False,
    }  # fmt: skip

    def __init__(
        self, mode: str, input_size: int, hidden_size: int, num_layers: int = 1, bias: bool = True,
        batch_first: bool = False, dropout: float = 0.0, bidirectional: bool = False, proj_size: int = 0,
        device: DeviceLike = None, dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__(mode, input_size, hidden_size, bias)
        if num_layers <= 0:
            raise ValueError(f"num_layers must be positive, not {num_layers}.")
        if proj_size and (mode != "LSTM" or not 0 < proj_size < hidden_size):
            raise ValueError(f"Only an LSTM takes a proj_size, and it lies below hidden_size; got {proj_size}.")
        self.num_layers, self.batch_first, self.dropout = num_layers, batch_first, check_rate(float(dropout))
        self.bidirectional, self.proj_size = bidirectional, proj_size
        for depth, suffixes in enumerate(self._suffixes()):
            inputs = len(suffixes) * (proj_size or hidden_size) if depth else input_size
            for suffix in suffixes:
                self._add_weights(suffix, inputs, device, dtype)
        self.reset_parameters()

    def _suffixes(self) -> list[list[str]]:
        directions = ("", "_reverse") if self.bidirectional else ("",)
        return [[f"_l{depth}{direction}" for direction in directions] for depth in range(self.num_layers)]

    def forward(
        self, input: Any, hx: BaseTensor | State | None = None, *, lengths: Lengths | None = None
    ) -> tuple[Any, Any]:
        """`hx` is the first state, or zeros. Past a sequence's `lengths`, outputs are zero and its state rests."""
        paired = self.mode == "LSTM"
        layers = [[self._weights(suffix) for suffix in suffixes] for suffixes in self._suffixes()]
        outputs, state = recurrent_layers(
            self.mode, input, _as_state(hx, paired), layers, batch_first=self.batch_first, lengths=lengths,
            dropout=self.dropout if self.training else 0.0,
        )  # fmt: skip
        return outputs, state if paired else state[0]


class RNN(RNNBase):
    """`hidden = nonlinearity(W_ih x + b_ih + W_hh hidden + b_hh)`. See `RNNBase` for the shapes and options."""

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, nonlinearity: str = "tanh", bias: bool = True,
        batch_first: bool = False, dropout: float = 0.0, bidirectional: bool = False, *, device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__(
            _plain_mode(nonlinearity), input_size, hidden_size, num_layers, bias, batch_first, dropout, bidirectional,
            device=device, dtype=dtype,
        )  # fmt: skip
        self.nonlinearity = nonlinearity


class LSTM(RNNBase):
    """Long short-term memory, whose state is (hidden, cell). The gates lie in the order input, forget, cell, output.

    Args:
        input_size: the features of each step.
        hidden_size: the features of the state and of each direction's output.
        num_layers: how many layers are stacked, with `dropout` between them.
        batch_first: whether sequences are (batch, time, features), and not (time, batch, features). A state is
            (num_layers * directions, batch, hidden_size) either way.
        bidirectional: whether a second set of weights reads the sequence backwards.
        proj_size: a smaller size to which the hidden state is projected.

    Example:
        >>> outputs, (hidden, cell) = nn.LSTM(10, 32, batch_first=True)(pangrad.zeros((8, 5, 10)))
        >>> outputs.shape, hidden.shape
        ((8, 5, 32), (1, 8, 32))
    """

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, bias: bool = True, batch_first: bool = False,
        dropout: float = 0.0, bidirectional: bool = False, proj_size: int = 0, device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__(
            "LSTM", input_size, hidden_size, num_layers, bias, batch_first, dropout, bidirectional, proj_size, device,
            dtype,
        )  # fmt: skip


class GRU(RNNBase):
    """Gated recurrent units, with gates in the order reset, update, new. See `RNNBase` for the shapes and options."""

    def __init__(
        self, input_size: int, hidden_size: int, num_layers: int = 1, bias: bool = True, batch_first: bool = False,
        dropout: float = 0.0, bidirectional: bool = False, *, device: DeviceLike = None, dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__(
            "GRU", input_size, hidden_size, num_layers, bias, batch_first, dropout, bidirectional, device=device,
            dtype=dtype,
        )  # fmt: skip


class RNNCellBase(_Recurrent):
    """One step: (batch, input_size) and a state (batch, hidden_size) -> the next state."""

    _usual: ClassVar = {"bias": True, "nonlinearity": "tanh"}

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: DeviceLike = None,
        dtype: DTypeLike = None,
    ) -> None:
        super().__init__(mode, input_size, hidden_size, bias)
        self._add_weights("", input_size, device, dtype)
        for name in () if bias else ("bias_ih", "bias_hh"):
            self.register_parameter(name, None)
        self.reset_parameters()

    def forward(self, input: BaseTensor, hx: BaseTensor | State | None = None) -> Any:
        paired = self.mode == "LSTM"
        state = recurrent_cell(self.mode, input, _as_state(hx, paired), self._weights(""))
        return state if paired else state[0]


class RNNCell(RNNCellBase):
    """One step of `RNN`."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, nonlinearity: str = "tanh",
        device: DeviceLike = None, dtype: DTypeLike = None,
    ) -> None:  # fmt: skip
        super().__init__(_plain_mode(nonlinearity), input_size, hidden_size, bias, device, dtype)
        self.nonlinearity = nonlinearity


class LSTMCell(RNNCellBase):
    """One step of `LSTM`. The state is (hidden, cell)."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: DeviceLike = None, dtype: DTypeLike = None
    ) -> None:
        super().__init__("LSTM", input_size, hidden_size, bias, device, dtype)


class GRUCell(RNNCellBase):
    """One step of `GRU`."""

    def __init__(
        self, input_size: int, hidden_size: int, bias: bool = True, device: DeviceLike = None, dtype: DTypeLike = None
    ) -> None:
        super().__init__("GRU", input_size, hidden_size, bias, device, dtype)
