"""`tf.graph_util`."""

from pangrad.dialects.tensorflow._graphdef.importing import import_graph_def

__all__ = [
    "import_graph_def",
]  # fmt: skip
