"""Any dialect's model with its weights in 8 bits."""

from __future__ import annotations

from typing import TypeVar

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.nn.hosting import as_module
from pangrad.ops import quantizing

Model = TypeVar("Model")
_FEWEST_WEIGHTS = 4096  # smaller matrices stay in the cache anyway


def quantize(model: Model) -> Model:
    """Hold the model's matrices of weights in 8 bits, in place, and return it. This is for inference on the CPU.

    Linear, attention and embedding layers then read a quarter of the memory. Each 32 neighbouring weights share a
    scale, and all arithmetic stays in floats. Convolutions' weights, and matrices that are small or whose rows aren't
    a multiple of 32 long, are left as they are.

    The tensors still report their type, and show the rounded values. One that is written, sliced or saved goes back to
    its full size.

    Example:
        >>> model = pangrad.quantize(nn.Sequential(nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10)))
        >>> model(pangrad.ones((1, 256))).shape
        (1, 10)
    """
    matrices = [
        x for x in as_module(model).parameters() if ops.size(x) >= _FEWEST_WEIGHTS and quantizing.can_quantize(x)
    ]
    if not matrices:
        raise UnsupportedError(
            f"This {type(model).__name__} has no weights to quantize: those are matrices on the CPU, of at least "
            f"{_FEWEST_WEIGHTS} floats, whose rows are a multiple of 32 long."
        )
    for x in matrices:
        quantizing.quantize(x)
    return model
