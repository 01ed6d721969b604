"""Second derivatives in a graph."""

from __future__ import annotations

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops.arrays import concat, eye, reshape, shape, size
from pangrad.dialects.tensorflow._ops.mapping import vectorized_map
from pangrad.dialects.tensorflow._runtime.gradients import gradients


@public(hints=("gate_gradients", "aggregation_method"))
def hessians(
    ys: Tree, xs: Tree, gate_gradients: bool = False, aggregation_method: int | None = None, name: str = "hessians"
) -> list[Tensor]:
    """In a graph, the second derivatives of the sum of `ys` by each of `xs`, with that one's shape twice over."""

    def hessian(x: Tensor, slope: Tensor) -> Tensor:
        seeds = reshape(eye(size(x), dtype=x.dtype), concat([[size(x)], shape(x)], 0))
        rows = vectorized_map(lambda seed: gradients(slope, x, seed, unconnected_gradients="zero")[0], seeds)
        return reshape(rows, concat([shape(x), shape(x)], 0))

    return list(map(hessian, nest.flatten(xs), gradients(ys, xs, name=name)))
