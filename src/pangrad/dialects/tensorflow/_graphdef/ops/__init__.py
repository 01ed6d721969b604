"""The entries of the table, by topic. Importing this fills it."""

from pangrad.dialects.tensorflow._graphdef.ops import (
    arrays,
    indexing,
    layers,
    lists,
    mathematics,
    random,
    signals,
    sparse,
    state,
    tables,
    text,
    windows,
)

__all__ = [
    "arrays",
    "indexing",
    "layers",
    "lists",
    "mathematics",
    "random",
    "signals",
    "sparse",
    "state",
    "tables",
    "text",
    "windows",
]
