"""What the first release's graphs call their ops and arguments, and what those are called now.

It knew an op as `module:type:function`. Now its key is its type, or a word of its own where two ops share a type.
"""

from __future__ import annotations

from typing import Any

# The ops of version 1, by type and function, whose key is not their type.
_KEYS = {
    "ApplyGradients:_apply": "ApplyGradientsV1",
    "Assign:_initialize": "InitializeVariable",
    "AssignAdd:_accumulate": "AccumulateMetric",
    "Conv2D:_convolve": "ConvolutionLayer",
    "DivNoNan:reciprocal_no_nan": "ReciprocalNoNan",
    "IdentityN:_with_rule": "CustomGradient",
    "MakeIterator:_restart": "RestartIterator",
    "MatMul:affine": "Affine",
    "Mul:scalar_mul": "ScalarMul",
    "NotStored:_lost": "Lacking",
    "Reshape:reshape_samples": "ReshapeSamples",
    "StringSplit:_split": "StringSplitV1",
    "batchnorm:_rescale": "RescaleFeatures",
    "logistic_loss:weighted_cross_entropy_with_logits": "weighted_logistic_loss",
}
# By key, the arguments that had another name in version 1.
_ARGUMENTS = {
    "Angle": {"x": "input"},
    "Atan2": {"x": "y", "y": "x"},
    "Imag": {"x": "input"},
    "Lacking": {"error": "reason", "node": "reason"},
    "Real": {"x": "input"},
    "Softplus": {"x": "features"},
    "adjoint": {"input": "matrix"},
    "eig": {"input": "tensor"},
    "eigh": {"input": "tensor"},
    "eigvals": {"input": "tensor"},
    "eigvalsh": {"input": "tensor"},
    "logdet": {"input": "matrix"},
    "matrix_transpose": {"input": "a"},
    "pinv": {"input": "a"},
    "trace": {"input": "x"},
}


def upgraded(record: dict[str, Any]) -> dict[str, Any]:
    """An op's record with the present names."""
    typed = record["op"].partition(":")[2]
    key = _KEYS.get(typed, typed.partition(":")[0])
    renamed = _ARGUMENTS.get(key, {})
    return record | {"op": key, "arguments": {renamed.get(name, name): x for name, x in record["arguments"].items()}}
