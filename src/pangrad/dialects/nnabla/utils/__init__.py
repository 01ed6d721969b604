"""Data, images and model files."""

from pangrad.dialects.kit import paths

__all__ = [
    "communicator_util", "create_cache", "data_iterator", "data_source", "data_source_loader", "download",
    "image_utils", "inspection", "learning_rate_scheduler", "load", "nnp_graph", "profiler", "save",
]  # fmt: skip

paths(__name__, {"data_source_implements": ".data_source"})
