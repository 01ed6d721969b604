"""Models as objects."""

__all__ = ["module"]
