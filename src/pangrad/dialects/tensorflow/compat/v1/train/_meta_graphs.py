"""MetaGraphDefs: a graph with its collections and its Saver."""

from __future__ import annotations

from typing import Any

from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.graphs import write_message


def export_meta_graph(filename: Any = None, saver_def: Any = None, saved: Any = None) -> Any:
    meta_graph = protos.MetaGraphDef(saver_def=saver_def)
    write_message(filename, meta_graph)
    return meta_graph
