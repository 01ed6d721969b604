"""What a `model_fn` may say about serving, and the inputs of an exported model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.io._examples import Feature

__all__ = [
    "ClassificationOutput", "PredictOutput", "RegressionOutput", "ServingInputReceiver", "TensorServingInputReceiver",
    "build_parsing_serving_input_receiver_fn", "build_raw_serving_input_receiver_fn",
]  # fmt: skip


class PredictOutput(NamedTuple):
    """Any tensors, as what a served model gives."""

    outputs: Tensor | Mapping[str, Tensor]


class RegressionOutput(NamedTuple):
    """A number for each example, as what a served model gives."""

    value: Tensor


class ClassificationOutput(NamedTuple):
    """Scores and the names of classes, as what a served model gives."""

    scores: Tensor | None = None
    classes: Tensor | None = None


ExportOutput: TypeAlias = PredictOutput | RegressionOutput | ClassificationOutput


class ServingInputReceiver(NamedTuple):
    """The placeholders of a served model, and the features that are made of them."""

    features: Nested
    receiver_tensors: Tensor | Mapping[str, Tensor]
    receiver_tensors_alternatives: Mapping[str, Tensor | Mapping[str, Tensor]] | None = None


class TensorServingInputReceiver(ServingInputReceiver):
    """Its features reach the `model_fn` as one tensor, and not in a dictionary."""


@public
def build_raw_serving_input_receiver_fn(
    features: Mapping[str, Tensor], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A receiver function for a model that is fed tensors like these."""

    def receive() -> ServingInputReceiver:
        fed = {key: v1.placeholder(x.dtype, [default_batch_size, *x.shape[1:]], key) for key, x in features.items()}
        return ServingInputReceiver(fed, fed)

    return receive


@public
def build_parsing_serving_input_receiver_fn(
    feature_spec: Mapping[str, Feature], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    """A receiver function for a model that is fed `tf.train.Example` records."""

    def receive() -> ServingInputReceiver:
        examples = v1.placeholder(tf.string, [default_batch_size], "input_example_tensor")
        return ServingInputReceiver(v1.parse_example(examples, feature_spec), {"examples": examples})

    return receive
