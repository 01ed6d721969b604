"""A decoder that is made of a cell and a helper."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Nested
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.decoder import Decoder
from pangrad.dialects.tensorflow.compat.v1.contrib.seq2seq.helper import Helper
from pangrad.dialects.tensorflow.compat.v1.nn.rnn_cell import Cell

__all__ = ["BasicDecoder", "BasicDecoderOutput"]


class BasicDecoderOutput(NamedTuple):
    """A decoder's logits, and the ids that its helper has sampled from them."""

    rnn_output: Nested
    sample_id: Nested


class BasicDecoder(Decoder):
    """Steps a cell, whose outputs go through `output_layer` to a helper, which chooses the next inputs."""

    def __init__(
        self, cell: Cell, helper: Helper, initial_state: Nested, output_layer: Callable[..., Nested] | None = None
    ) -> None:
        if not isinstance(helper, Helper):
            raise TypeError(f"helper must be a Helper, received: {type(helper)}")
        self._cell, self._helper, self._initial_state, self._output_layer = cell, helper, initial_state, output_layer

    @property
    def batch_size(self) -> Tensor:
        return self._helper.batch_size

    def _rnn_output_size(self) -> Nested:
        layer: Any = self._output_layer
        if layer is None:
            return self._cell.output_size
        return layer.compute_output_shape(tf.TensorShape([None]).concatenate(self._cell.output_size))[1:]

    @property
    def output_size(self) -> BasicDecoderOutput:
        return BasicDecoderOutput(self._rnn_output_size(), self._helper.sample_ids_shape)

    @property
    def output_dtype(self) -> BasicDecoderOutput:
        dtype = nest.flatten(self._initial_state)[0].dtype
        return BasicDecoderOutput(
            nest.map_structure(lambda _: dtype, self._cell.output_size), self._helper.sample_ids_dtype
        )

    def initialize(self, name: str | None = None) -> Nested:
        return *self._helper.initialize(), self._initial_state

    def step(self, time: Tensor, inputs: Nested, state: Nested, name: str | None = None) -> Nested:
        outputs, state = self._cell(inputs, state)
        outputs = outputs if self._output_layer is None else self._output_layer(outputs)
        ids = self._helper.sample(time=time, outputs=outputs, state=state)
        finished, inputs, state = self._helper.next_inputs(time=time, outputs=outputs, state=state, sample_ids=ids)
        return BasicDecoderOutput(outputs, ids), state, inputs, finished
