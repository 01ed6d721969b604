"""Models to ONNX files, with names for their inputs, outputs and free axes."""

from pangrad.dialects.mindspore.train._exporting import export_onnx as export

__all__ = ["export"]
