"""What a stored graph can be used for. No save may replace one by another that can do less."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterable
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.formats.tensorflow import protos

__all__ = ["RECORD", "Ability", "ability_of", "require_no_loss"]

RECORD = "_pangrad"  # the attribute that each node of pangrad's own ops has


class Ability(enum.IntEnum):
    """Each includes those before it."""

    NO_GRAPH = 0
    RUNS_IN_PANGRAD = 1
    RUNS_IN_TENSORFLOW = 2
    RESTORES_IN_TENSORFLOW = 3


_DESCRIPTIONS = {
    Ability.NO_GRAPH: "has no graph",
    Ability.RUNS_IN_PANGRAD: "has a graph that only pangrad can run",
    Ability.RUNS_IN_TENSORFLOW: "has a graph for inference that TensorFlow can serve",
    Ability.RESTORES_IN_TENSORFLOW: "has a graph that TensorFlow can serve, and restore with its variables",
}


def _best(messages: Iterable[Any]) -> Ability:
    return max(map(ability_of, messages), default=Ability.NO_GRAPH)


def ability_of(message: Any) -> Ability:
    """Of a GraphDef, a MetaGraphDef or a SavedModel."""
    if isinstance(message, protos.SavedModel):
        return _best(message.meta_graphs)
    if isinstance(message, protos.MetaGraphDef):
        ability = ability_of(message.graph_def)
        restores = message.HasField("saver_def") or message.HasField("object_graph_def")
        return Ability.RESTORES_IN_TENSORFLOW if restores and ability is Ability.RUNS_IN_TENSORFLOW else ability
    nodes = [*message.node, *(node for function in message.library.function for node in function.node_def)]
    if any(RECORD in node.attr for node in nodes):
        return Ability.RUNS_IN_PANGRAD
    return Ability.RUNS_IN_TENSORFLOW if any(node.op for node in nodes) else Ability.NO_GRAPH


def require_no_loss(path: str | os.PathLike[str], old: Ability, new: Ability, cause: str = "") -> None:
    if new < old:
        raise UnsupportedError(
            f"{os.fspath(path)} was left as it is: it {_DESCRIPTIONS[old]}, while what pangrad would write "
            f"{_DESCRIPTIONS[new]}. {cause}{' ' * bool(cause)}Save to another path, or remove the old one first."
        )
