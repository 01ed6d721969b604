"""A `tf.Module` or Keras model as a native module."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.context import keeping_history
from pangrad.dialects.tensorflow._framework.convert import operand
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor
from pangrad.dialects.tensorflow._ops.arithmetic import add_n
from pangrad.dialects.tensorflow._ops.arrays import cast
from pangrad.nn.hosting import Host, in_class

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.module import Module
    from pangrad.dialects.tensorflow._runtime.variables import Variable


def _constrain(variable: Variable, constraint: Callable[[Variable], TensorLike]) -> None:
    with ops.no_grad():
        variable.assign(constraint(variable))


def _as_the_engine_does() -> AbstractContextManager[None]:
    return keeping_history() if ops.is_grad_enabled() else nullcontext()


def _ranked(names: list[str], kinds: set[str]) -> list[tuple[object, ...]]:
    """Paths in which each name of one of these kinds has its rank among them, in place of its number."""

    def parsed(part: str) -> tuple[str, int]:
        kind, _, number = part.rpartition("_")
        return (kind, int(number)) if kind in kinds and number.isdecimal() else (part, 0)

    paths = [list(map(parsed, name.split("/"))) for name in names]
    found = sorted({part for path in paths for part in path})
    ranks = {part: (kind, rank) for kind, group in groupby(found, itemgetter(0)) for rank, part in enumerate(group)}
    return [tuple(ranks[part] for part in path) for path in paths]


class ModuleHost(Host):
    def __init__(self, model: Module) -> None:
        super().__init__(model)
        trainable = {id(variable) for variable in model.trainable_variables}
        for variable in model.variables:
            if isinstance(tensor := variable._tensor, BaseTensor):
                self.hold(variable.name.removesuffix(":0"), tensor, trainable=id(variable) in trainable)
                if variable.constraint is not None:
                    vars(tensor)["_constrain"] = functools.partial(_constrain, variable, variable.constraint)

    def own_names(self, names: Iterable[str]) -> list[str]:
        """Keras numbers unnamed layers across the process, so a second model's "dense_2" is the first one's "dense"."""
        names, own = list(names), list(self.state_dict())
        kinds = self.model._numbered_names() if hasattr(self.model, "_numbered_names") else set()
        by_rank = dict(zip(_ranked(own, kinds), own, strict=True))
        ranked = _ranked(names, kinds)
        return [by_rank[name] for name in ranked] if set(ranked) == set(by_rank) else names

    def penalty(self) -> BaseTensor | None:
        with _as_the_engine_does():
            terms = [cast(term, self.model.dtype or "float32") for term in getattr(self.model, "losses", ())]
            return operand(add_n(terms)) if terms else None

    def forward(self, *inputs: Tree) -> Tree:
        """A Keras model takes several inputs as one list, and is told whether it is training."""
        tensors = [in_class(x, EagerTensor) for x in inputs]
        with _as_the_engine_does():
            if not hasattr(self.model, "call"):
                return self.model(*tensors)
            return self.model(tensors[0] if len(tensors) == 1 else tensors, training=self.training)
