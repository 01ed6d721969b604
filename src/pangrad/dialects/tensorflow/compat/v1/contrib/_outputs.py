"""slim's `utils`: the outputs of layers, collected under the names of their scopes."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.collections import add_to_collections, get_collection

__all__ = ["collect_named_outputs", "convert_collection_to_dict", "last_dimension", "two_element_tuple"]


@public
def collect_named_outputs(collections: str | Collection[str] | None, alias: str, outputs: Any) -> Tensor:
    """The outputs, which join the collections under this name."""
    if collections:
        outputs.aliases = [*getattr(outputs, "__dict__", {}).get("aliases", ()), alias.removesuffix("/")]
        add_to_collections(collections, outputs)
    return outputs


@public
def convert_collection_to_dict(collection: str, clear_collection: bool = False) -> dict[str, Tensor]:
    """The outputs that layers have put in a collection, by the names of their scopes."""
    outputs = {alias: x for x in get_collection(collection) for alias in x.aliases}
    if clear_collection:
        get_default_graph().clear_collection(collection)
    return outputs


@public
def last_dimension(shape: tf.TensorShape, min_rank: int = 1) -> int:
    """The last size of a shape, which must be known and have at least so many axes."""
    sizes = shape.with_rank_at_least(min_rank).sizes
    if not sizes or sizes[-1] is None:
        raise ValueError(f"The last size of {shape} must be known.")
    return sizes[-1]


@public
def two_element_tuple(int_or_tuple: int | Sequence[int]) -> tuple[int, int]:
    """A pair of sizes, from one or two."""
    first, second = [int_or_tuple] * 2 if isinstance(int_or_tuple, int) else int_or_tuple
    return int(first), int(second)
