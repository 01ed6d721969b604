"""Importing this registers every problem."""

from pangrad.dialects.tensor2tensor.data_generators import cifar, mnist  # noqa: F401

__all__: list[str] = []
