"""Data, images and model files."""

from pangrad.dialects.kit import paths

__all__ = [
    "data_iterator", "data_source", "download", "image_utils", "learning_rate_scheduler", "nnp_graph", "save",
]  # fmt: skip

paths(__name__, {"data_source_loader": ".download", "data_source_implements": ".data_source"})
