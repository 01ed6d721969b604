"""A cell that runs a MindIR file."""

from __future__ import annotations

from collections.abc import Mapping

from pangrad import ops
from pangrad.core.errors import DataError, PangradError, ShapeError, UnsupportedError
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._mindir.operators import OPERATORS, as_value, run
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor, as_tensor
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.formats.mindir import Program


class FuncGraph:
    """What `load` gives, for a `GraphCell` to run."""

    def __init__(self, program: Program, source: str) -> None:
        if unknown := sorted({node.op for node in program.nodes} - OPERATORS.keys()):
            raise UnsupportedError(f"{source} uses primitives that pangrad can't run: {unknown}.")
        self.program, self.source = program, source


class GraphCell(Cell):
    """Runs a loaded graph. Its parameters can be trained; `params_init` gives some of them other values, by name.

    net = nn.GraphCell(mindspore.load("net.mindir"))
    """

    def __init__(
        self, graph: FuncGraph, params_init: Mapping[str, Tensor] | None = None, obf_random_seed: int | None = None
    ) -> None:
        super().__init__()
        refuse("GraphCell", obf_random_seed=obf_random_seed)
        if not isinstance(graph, FuncGraph):
            raise TypeError(f"GraphCell takes what mindspore.load gives, not {type(graph).__name__}.")
        self.graph = graph
        self._fixed: dict[str, object] = {name: as_value(value) for name, value in graph.program.constants.items()}
        for name, (key, array) in graph.program.weights.items():
            self._fixed[name] = weight = Parameter(array, key)
            if key in (params_init or {}):
                weight.set_data((params_init or {})[key])
            self._tuples.setdefault("weights", {})[key] = weight  # not as attributes, since a file chose their names

    def construct(self, *inputs: Tensor) -> Tree:
        program, source = self.graph.program, self.graph.source
        if len(inputs) != len(program.inputs):
            raise TypeError(f"The graph of {source} takes {len(program.inputs)} inputs, not {len(inputs)}.")
        values = dict(self._fixed)
        for x, (name, (shape, dtype)) in zip(map(as_tensor, inputs), program.inputs.items(), strict=True):
            fits = x.ndim == len(shape) and all(size in (-1, given) for size, given in zip(shape, x.shape, strict=True))
            if not fits or ops.dtype(x) != dtype:
                raise ShapeError(f"The graph of {source} takes {dtype} of shape {shape}, not {x.dtype} of {x.shape}.")
            values[name] = x
        for node in program.nodes:
            try:
                values[node.name] = run(node.op, [values[name] for name in node.inputs], node.attributes)
            except (PangradError, ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                raise DataError(f"The {node.op} of {source} failed: {' '.join(str(error).split())}") from error
        return values[program.output]
