"""Layers that run over time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, Unpack

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import _sessions
from pangrad.dialects.tensorflow.keras._composites import is_ragged
from pangrad.dialects.tensorflow.keras._configs import is_ours, layer_from, plain
from pangrad.dialects.tensorflow.keras._kinds import (
    Config,
    CustomObjects,
    Identifier,
    LayerOptions,
    Options,
    Shape,
    Tensors,
    Training,
)
from pangrad.dialects.tensorflow.keras._layer import Layer, map_shapes
from pangrad.dialects.tensorflow.keras._samples import weighted
from pangrad.dialects.tensorflow.keras._specs import InputSpec
from pangrad.dialects.tensorflow.keras._state import calls
from pangrad.dialects.tensorflow.keras.layers._cells import (
    USUAL_GATE,
    GRUCell,
    LSTMCell,
    SimpleRNNCell,
    StackedRNNCells,
    zero_state,
)
from pangrad.dialects.tensorflow.keras.layers._core import as_floats
from pangrad.dialects.tensorflow.keras.layers._options import parted, with_steps_as_samples

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from pangrad.dialects.tensorflow.ragged import RaggedTensor


def swapped(x: Tensor) -> Tensor:
    return tf.transpose(x, [1, 0, *range(2, x.shape.rank)])


def step_through(
    step: Callable[[Tensors, list[Tensor]], tuple[Tensors, list[Tensor]]],
    inputs: Tensors,
    states: list[Tensor],
    mask: Tensors,
) -> tuple[Tensors, list[Tensor]]:
    """Run `output, states = step(x, states)` along axis 1. A masked step repeats the output and states before it."""

    def advance(time: int | Tensor, before: Tensors, states: list[Tensor]) -> tuple[Tensors, list[Tensor]]:
        output, new = step(nest.map_structure(lambda x: x[:, time], inputs), states)
        if mask is None:
            return output, new

        def chosen(x: Tensor, old: Tensor) -> Tensor:
            return tf.where(mask[(slice(None), time, *[None] * (x.shape.rank - 1))], x, old)

        before = nest.map_structure(tf.zeros_like, output) if before is None else before
        return nest.map_structure(chosen, output, before), list(map(chosen, new, states))

    first = nest.flatten(inputs)[0]
    output, states = advance(0, None, states)  # outside any loop, since it may make variables
    if tf.executing_eagerly():
        outputs = [output]
        for time in range(1, first.shape.sizes[1]):
            output, states = advance(time, output, states)
            outputs.append(output)
        return nest.map_structure(lambda *steps: tf.stack(steps, 1), *outputs), states

    def body(time: Tensor, rows: list[tf.TensorArray], output: Tensors, states: list[Tensor]) -> Tensors:
        output, states = advance(time, output, states)
        return time + 1, [x.write(time, y) for x, y in zip(rows, nest.flatten(output), strict=True)], output, states

    length, parts = tf.shape(first)[1], nest.flatten(output)
    rows = [tf.TensorArray(y.dtype, length, element_shape=y.shape).write(0, y) for y in parts]
    _, rows, _, states = tf.while_loop(lambda time, *_: time < length, body, (1, rows, output, states))
    outputs = [swapped(x.stack()) for x in rows]
    for sequence, y in zip(outputs, parts, strict=True):
        sequence.set_shape((*first.shape.sizes[:2], *y.shape.sizes[1:]))
    return nest.pack_sequence_as(output, outputs), states


def _last_step(outputs: Tensors) -> Tensors:
    return nest.map_structure(lambda x: x[:, -1], outputs)


class _WithStates(Layer):
    _num_constants = 0

    def __call__(
        self, inputs: Tensors, initial_state: Tensors = None, constants: Tensors = None, **kwargs: object
    ) -> Tensors:
        """The states and then the constants join the inputs, as they do in stored models."""
        if constants is not None:
            self._num_constants = len(nest.flatten(constants))
        if others := [x for part in (initial_state, constants) if part is not None for x in nest.flatten(part)]:
            inputs = [inputs, *others]
        return super().__call__(inputs, **kwargs)

    def _split(self, inputs: Tensors) -> tuple[Tensors, list[Tensor], list[Tensor]]:
        """The sequence, the first states and the constants."""
        first, *others = inputs if isinstance(inputs, list | tuple) else [inputs]
        count = len(others) - self._num_constants
        return first, others[:count], others[count:]

    def get_config(self) -> Options:
        return super().get_config() | ({"num_constants": self._num_constants} if self._num_constants else {})


class RNN(_WithStates):
    """Runs a cell, or a list of cells, along the time axis. The options are those of `LSTM`."""

    supports_masking = True
    states: Tensors = None

    def __init__(
        self, cell: Any, return_sequences: bool = False, return_state: bool = False, go_backwards: bool = False,
        stateful: bool = False, unroll: bool = False, time_major: bool = False, *, zero_output_for_mask: bool = False,
        input_length: int | None = None, num_constants: int = 0, **kwargs: Any,
    ) -> None:  # fmt: skip
        if "input_dim" in kwargs:
            kwargs = {"input_shape": (input_length, kwargs.pop("input_dim"))} | kwargs
        super().__init__(**kwargs)
        self.cell: Any = StackedRNNCells(cell) if isinstance(cell, list | tuple) else cell
        self.return_sequences, self.return_state, self.go_backwards = return_sequences, return_state, go_backwards
        self.stateful, self.unroll, self.time_major = stateful, unroll, time_major
        self.zero_output_for_mask, self._num_constants = zero_output_for_mask, num_constants

    def build(self, input_shape: Shape) -> None:
        shapes = map_shapes(tf.TensorShape, input_shape[0] if isinstance(input_shape, list) else input_shape)
        shape = nest.flatten(shapes)[0].sizes
        if shape is None or len(shape) < 3:
            raise ValueError(
                f'Input 0 of layer "{self.name}" is incompatible with the layer: expected ndim=3, found shape {shape}'
            )
        batch = shape[int(self.time_major)]
        if isinstance(self.cell, Layer) and not self.cell.built:
            self.cell._dtype = self.cell.dtype or self.dtype
            with tf.name_scope(self.cell.name):
                self.cell.build(nest.map_structure(lambda x: tf.TensorShape((batch, *x.sizes[2:])), shapes))
            self.cell.built = True
        if self.stateful:
            if batch is None:
                raise ValueError(f"The stateful layer {self.name!r} needs its batch size: give `batch_input_shape`.")
            zeros = nest.flatten(zero_state(self.cell.state_size, batch, self.dtype))
            self._keep(states=[_sessions.track(tf.Variable(x, trainable=False)) for x in zeros])
        self.built = True

    def reset_states(self, states: Tensors = None) -> None:
        if not self.stateful:
            raise AttributeError("Layer must be stateful.")
        variables = self.states or []
        values = [np.zeros(x.shape.sizes) for x in variables] if states is None else nest.flatten(states)
        _sessions.batch_set_value(zip(variables, values, strict=True))

    def get_initial_state(self, inputs: Tensors) -> list[Tensor]:
        inputs = nest.flatten(inputs)[0]
        batch = inputs.shape.sizes[0] or tf.shape(inputs)[0]
        if hasattr(self.cell, "get_initial_state"):
            return nest.flatten(self.cell.get_initial_state(inputs=None, batch_size=batch, dtype=inputs.dtype))
        return nest.flatten(zero_state(self.cell.state_size, batch, inputs.dtype))

    def _step_by_step(
        self, inputs: Tensors, states: list[Tensor], mask: Tensors, constants: Tensors
    ) -> tuple[Tensors, list[Tensor]]:
        sizes, given = self.cell.state_size, {"constants": tuple(constants)} if constants else {}

        def step(x: Tensor, states: list[Tensor]) -> tuple[Tensors, list[Tensor]]:
            run = self.cell if callable(self.cell) else self.cell.call
            output, new = run(x, nest.pack_sequence_as(sizes, states) if nest.is_nested(sizes) else states, **given)
            return output, nest.flatten(new)

        outer, calls.noise = calls.noise, {}
        try:
            return step_through(step, inputs, states, mask)
        finally:
            calls.noise = outer

    def _in_order(self, x: Tensor) -> Tensor:
        """With the steps along axis 1, as the cell is to see them."""
        x = swapped(x) if self.time_major else x
        return tf.reverse(x, [1]) if self.go_backwards else x

    def _over_ragged(
        self, rows: RaggedTensor, training: Training, initial_state: Tensors, constants: Tensors
    ) -> Tensors:
        lengths, padded = rows.row_lengths(), rows.to_tensor()
        results = RNN.call(
            self, padded, tf.sequence_mask(lengths, tf.shape(padded)[1]), training, initial_state, constants
        )
        if not self.return_sequences:
            return results
        outputs, *states = results if self.return_state else [results]
        if self.go_backwards:  # the padding came first
            outputs = tf.reverse_sequence(tf.reverse(outputs, [1]), lengths, 1)
        outputs = tf.RaggedTensor.from_tensor(outputs, lengths)
        return [outputs, *states] if self.return_state else outputs

    def call(
        self, inputs: Tensors, mask: Tensors = None, training: Training = None, initial_state: Tensors = None,
        constants: Tensors = None,
    ) -> Tensors:  # fmt: skip
        built_in = getattr(self.cell, "_runs_sequences", False) and is_ours(self.cell.call)
        if isinstance(inputs, list) or (built_in and isinstance(inputs, tuple)):  # else a tuple is several sequences
            inputs, initial_state, constants = self._split(inputs)
        if is_ragged(inputs):
            return self._over_ragged(inputs, training, initial_state, constants)
        inputs, mask = nest.map_structure(lambda x: self._in_order(as_floats(self, x)), inputs), nest.flatten(mask)[0]
        mask = None if mask is None else tf.cast(self._in_order(mask), "bool")
        given = initial_state or self.states
        states = [tf.convert_to_tensor(x) for x in nest.flatten(given)] if given else self.get_initial_state(inputs)
        if self.stateful and initial_state:  # it stands in for the kept states only while those are all zero
            carried = tf.reduce_any([tf.reduce_any(tf.not_equal(x, 0)) for x in self.states])
            states = [tf.where(carried, kept, first) for kept, first in zip(self.states, states, strict=False)]
        if len(states) != len(nest.flatten(self.cell.state_size)):
            raise ValueError(
                f"Layer {self.name!r} has the states {self.cell.state_size}, but got {len(states)} of them."
            )
        if built_in and (not self.cell.recurrent_dropout or training is None or training is False):
            outputs, *states = self.cell._whole_sequence(inputs, states, mask, training)
            if mask is not None and given:  # nothing is shown before the first real step
                outputs = outputs * tf.sign(tf.cumsum(tf.cast(mask, outputs.dtype), 1))[:, :, None]
            last = outputs[:, -1] if mask is not None and given else states[0]
        else:
            outputs, states = self._step_by_step(inputs, states, mask, constants)
            last = _last_step(outputs)
        if self.stateful:
            self.add_update([variable.assign(state) for variable, state in zip(self.states, states, strict=True)])
        if mask is not None and self.zero_output_for_mask:
            outputs = nest.map_structure(lambda x: weighted(x, mask), outputs)
            last = _last_step(outputs)
        if self.return_sequences:
            last = nest.map_structure(swapped, outputs) if self.time_major else outputs
        if self.return_state and nest.is_nested(self.cell.state_size):
            states = list(nest.pack_sequence_as(self.cell.state_size, states))
        return [last, *states] if self.return_state else last

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensors:
        return nest.flatten(mask)[0] if self.return_sequences else None

    def get_config(self) -> Options:
        return super().get_config() | ({"zero_output_for_mask": True} if self.zero_output_for_mask else {})

    @classmethod
    def from_config(cls, config: Config, custom_objects: CustomObjects = None) -> Self:
        cell: Options = {"cell": layer_from(config["cell"], custom_objects)} if "cell" in config else {}
        return cls(**dict(config) | cell)


class _WithOwnCell(RNN):
    _cell_class: type
    _cell_name: str
    _unstored: ClassVar[tuple[str, ...]] = ("cell",)
    input_spec = InputSpec(ndim=3)

    def _like_the_layer(self, options: Options) -> Options:
        """The cell's name, and the options that it shares with the layer."""
        return {"name": self._cell_name, "dtype": options.get("dtype"), "trainable": options.get("trainable", True)}

    def _cell_config(self) -> Options:
        return dict(self.cell.get_config())

    def get_config(self) -> Options:
        return self._cell_config() | super().get_config()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """Options such as `units` are the cell's."""
            if not name.startswith("_") and name in vars(vars(self).get("cell", self)):
                return getattr(self.cell, name)
            return object.__getattribute__(self, name)


class SimpleRNN(_WithOwnCell):
    """A recurrent layer whose state is `activation(input @ kernel + state @ recurrent_kernel + bias)`."""

    _cell_class, _cell_name = SimpleRNNCell, "simple_rnn_cell"

    def __init__(
        self, units: int, activation: Identifier = "tanh", use_bias: bool = True,
        kernel_initializer: Identifier = "glorot_uniform", recurrent_initializer: Identifier = "orthogonal",
        bias_initializer: Identifier = "zeros", kernel_regularizer: Identifier = None,
        recurrent_regularizer: Identifier = None, bias_regularizer: Identifier = None,
        activity_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        recurrent_constraint: Identifier = None, bias_constraint: Identifier = None, dropout: float = 0.0,
        recurrent_dropout: float = 0.0, return_sequences: bool = False, return_state: bool = False,
        go_backwards: bool = False, stateful: bool = False, unroll: bool = False, **kwargs: Any,
    ) -> None:  # fmt: skip
        cell = self._cell_class(
            units, activation, use_bias, kernel_initializer, recurrent_initializer, bias_initializer,
            kernel_regularizer, recurrent_regularizer, bias_regularizer, kernel_constraint, recurrent_constraint,
            bias_constraint, dropout, recurrent_dropout, **self._like_the_layer(kwargs),
        )  # fmt: skip
        super().__init__(
            cell, return_sequences, return_state, go_backwards, stateful, unroll,
            activity_regularizer=activity_regularizer, **kwargs,
        )  # fmt: skip


class LSTM(_WithOwnCell):
    """A long short-term memory of `units` values, over inputs (batch, time, features).

    It gives its last output or, with `return_sequences`, that of every step. `return_state` adds its last states,
    and a call may pass an `initial_state`. A `stateful` one carries them on from batch to batch.

        layers.LSTM(64)  # (batch, time, 32) to (batch, 64)
    """

    _cell_class, _cell_name = LSTMCell, "lstm_cell"

    def __init__(
        self, units: int, activation: Identifier = "tanh", recurrent_activation: Identifier = USUAL_GATE,
        use_bias: bool = True, kernel_initializer: Identifier = "glorot_uniform",
        recurrent_initializer: Identifier = "orthogonal", bias_initializer: Identifier = "zeros",
        unit_forget_bias: bool = True, kernel_regularizer: Identifier = None, recurrent_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        kernel_constraint: Identifier = None, recurrent_constraint: Identifier = None,
        bias_constraint: Identifier = None, dropout: float = 0.0, recurrent_dropout: float = 0.0,
        return_sequences: bool = False, return_state: bool = False, go_backwards: bool = False, stateful: bool = False,
        time_major: bool = False, unroll: bool = False, *, implementation: int | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        cell = self._cell_class(
            units, activation, recurrent_activation, use_bias, kernel_initializer, recurrent_initializer,
            bias_initializer, unit_forget_bias, kernel_regularizer, recurrent_regularizer, bias_regularizer,
            kernel_constraint, recurrent_constraint, bias_constraint, dropout, recurrent_dropout,
            implementation=implementation, **self._like_the_layer(kwargs),
        )  # fmt: skip
        super().__init__(
            cell, return_sequences, return_state, go_backwards, stateful, unroll, time_major,
            activity_regularizer=activity_regularizer, **kwargs,
        )  # fmt: skip


class GRU(_WithOwnCell):
    """A gated recurrent unit, with the options of `LSTM`. `reset_after` is True by default, but not in 1.x."""

    _cell_class, _cell_name = GRUCell, "gru_cell"

    def __init__(
        self, units: int, activation: Identifier = "tanh", recurrent_activation: Identifier = USUAL_GATE,
        use_bias: bool = True, kernel_initializer: Identifier = "glorot_uniform",
        recurrent_initializer: Identifier = "orthogonal", bias_initializer: Identifier = "zeros",
        kernel_regularizer: Identifier = None, recurrent_regularizer: Identifier = None,
        bias_regularizer: Identifier = None, activity_regularizer: Identifier = None,
        kernel_constraint: Identifier = None, recurrent_constraint: Identifier = None,
        bias_constraint: Identifier = None, dropout: float = 0.0, recurrent_dropout: float = 0.0,
        return_sequences: bool = False, return_state: bool = False, go_backwards: bool = False, stateful: bool = False,
        unroll: bool = False, time_major: bool = False, reset_after: bool | None = None, *,
        implementation: int | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        cell = self._cell_class(
            units, activation, recurrent_activation, use_bias, kernel_initializer, recurrent_initializer,
            bias_initializer, kernel_regularizer, recurrent_regularizer, bias_regularizer, kernel_constraint,
            recurrent_constraint, bias_constraint, dropout, recurrent_dropout, reset_after,
            implementation=implementation, **self._like_the_layer(kwargs),
        )  # fmt: skip
        super().__init__(
            cell, return_sequences, return_state, go_backwards, stateful, unroll, time_major,
            activity_regularizer=activity_regularizer, **kwargs,
        )  # fmt: skip


class Wrapper(Layer):
    """The base of layers that hold another one, as `layer`."""

    supports_masking = True

    def __init__(self, layer: Layer, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        if not isinstance(layer, Layer):
            raise ValueError(f"{type(self).__name__} wraps a Keras layer, not {layer!r}.")
        self.layer = layer

    def build(self, input_shape: Shape = None) -> None:
        if not self.layer.built:
            self.layer.build(input_shape)
        self.layer.built = self.built = True

    @classmethod
    def from_config(cls, config: Config, custom_objects: CustomObjects = None) -> Self:
        names = [name for name in ("layer", "backward_layer") if config.get(name)]
        inner: Options = {name: layer_from(config[name], custom_objects) for name in names}
        return cls(**dict(config) | inner)


def _step_samples(sequences: Tensors) -> Tensors:
    return nest.map_structure(lambda x: None if x is None else with_steps_as_samples(x), sequences)


class TimeDistributed(Wrapper):
    """Applies a layer to each step of sequences, with the same weights."""

    _casts_inputs = False

    def build(self, input_shape: Shape = None) -> None:
        self.layer._dtype = self.layer.dtype or self.dtype
        super().build(map_shapes(lambda shape: tf.TensorShape([None, *shape.sizes[2:]]), input_shape))

    def call(self, inputs: Tensors, mask: Tensors = None) -> Tensors:
        if is_ragged(inputs):
            return nest.map_structure(inputs.with_values, self.layer(inputs.values))
        takes_mask = mask is not None and self.layer._signature.takes_mask
        outputs = self.layer(_step_samples(inputs), **({"mask": _step_samples(mask)} if takes_mask else {}))
        return nest.map_structure(lambda y: parted(y, nest.flatten(inputs)[0]), outputs)

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensors:
        if is_ragged(inputs):
            return None
        inner = nest.flatten(self.layer.compute_mask(_step_samples(inputs), _step_samples(mask)))[0]
        if inner is not None:
            return parted(inner, nest.flatten(inputs)[0])
        mask = nest.flatten(mask)[0]
        return mask if mask is None or mask.shape.rank == 2 else tf.reduce_any(mask, list(range(2, mask.shape.rank)))


class Bidirectional(Wrapper, _WithStates):
    """Runs a recurrent layer forwards and a copy of it backwards, and merges their outputs."""

    _MERGES = ("concat", "sum", "mul", "ave", None)
    _unstored = ("weights", "backward_layer")
    _given_backward: Config | None

    def __init__(
        self, layer: RNN, merge_mode: str | None = "concat", weights: Sequence[ArrayLike] | None = None,
        backward_layer: RNN | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        self._num_constants = kwargs.pop("num_constants", 0)
        super().__init__(layer, weights=weights, **kwargs)
        if merge_mode not in self._MERGES:
            raise ValueError(f"Bidirectional's `merge_mode` is one of {self._MERGES}, not {merge_mode!r}.")
        if backward_layer is not None and backward_layer.go_backwards == layer.go_backwards:
            raise ValueError("Bidirectional's two layers need different values of `go_backwards`.")
        del self.layer
        self._keep(layer=layer, _given_backward=plain(backward_layer))
        self.merge_mode, config = merge_mode, layer.get_config()
        self.forward_layer = type(layer).from_config(config)
        self.backward_layer = backward_layer or type(layer).from_config(
            config | {"go_backwards": not layer.go_backwards}
        )
        for prefix, inner in (("forward_", self.forward_layer), ("backward_", self.backward_layer)):
            inner._name, inner.zero_output_for_mask = prefix + inner.name, inner.return_sequences
        self.stateful, self.return_sequences, self.return_state = (
            layer.stateful,
            layer.return_sequences,
            layer.return_state,
        )

    def build(self, input_shape: Shape = None) -> None:
        if self._initial_weights is not None:  # they need their variables before the first call makes those
            for inner in (self.forward_layer, self.backward_layer):
                with tf.name_scope(inner.name):
                    inner.build(input_shape)
        self.built = True

    def reset_states(self) -> None:
        self.forward_layer.reset_states()
        self.backward_layer.reset_states()

    def call(self, inputs: Tensors, mask: Tensors = None) -> Tensors:
        inputs, states, constants = self._split(inputs)
        half, mask = len(states) // 2, nest.flatten(mask)[0]
        ahead, *ahead_states = nest.flatten(
            self.forward_layer(inputs, states[:half] or None, constants or None, mask=mask)
        )
        back, *back_states = nest.flatten(
            self.backward_layer(inputs, states[half:] or None, constants or None, mask=mask)
        )
        if self.return_sequences:
            back = tf.reverse(back, [0 if self.forward_layer.time_major else 1])
        if self.merge_mode is None:
            outputs = [ahead, back]
        elif self.merge_mode == "concat":
            outputs = [tf.concat([ahead, back], -1)]
        else:
            outputs = [ahead * back if self.merge_mode == "mul" else (ahead + back) / (1 + (self.merge_mode == "ave"))]
        outputs += ahead_states + back_states
        return outputs[0] if len(outputs) == 1 else outputs

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensors:
        return [nest.flatten(mask)[0] if self.return_sequences else None] * (1 if self.merge_mode else 2)

    def get_config(self) -> Options:
        return super().get_config() | ({"backward_layer": self._given_backward} if self._given_backward else {})
