"""What a `model_fn` may say about serving, and the inputs of an exported model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pangrad.dialects.tensorflow.compat import v1

__all__ = [
    "ClassificationOutput", "PredictOutput", "RegressionOutput", "ServingInputReceiver", "TensorServingInputReceiver",
    "build_parsing_serving_input_receiver_fn", "build_raw_serving_input_receiver_fn",
]  # fmt: skip


class PredictOutput(NamedTuple):
    outputs: Any


class RegressionOutput(NamedTuple):
    value: Any


class ClassificationOutput(NamedTuple):
    scores: Any = None
    classes: Any = None


class ServingInputReceiver(NamedTuple):
    features: Any
    receiver_tensors: Any
    receiver_tensors_alternatives: Any = None


class TensorServingInputReceiver(ServingInputReceiver):
    """Its features reach the `model_fn` as one tensor, and not in a dictionary."""


def build_raw_serving_input_receiver_fn(
    features: Mapping[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    def receive() -> ServingInputReceiver:
        fed = {key: v1.placeholder(x.dtype, [default_batch_size, *x.shape[1:]], key) for key, x in features.items()}
        return ServingInputReceiver(fed, fed)

    return receive


def build_parsing_serving_input_receiver_fn(
    feature_spec: Any, default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    def receive() -> ServingInputReceiver:
        examples = v1.placeholder(v1.string, [default_batch_size], "input_example_tensor")
        return ServingInputReceiver(v1.parse_example(examples, feature_spec), {"examples": examples})

    return receive
