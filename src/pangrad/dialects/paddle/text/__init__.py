"""Datasets of text and of tables."""

from __future__ import annotations

from pangrad.dialects.kit import paths
from pangrad.dialects.paddle.text._datasets import Imdb, UCIHousing

__all__ = ["Imdb", "UCIHousing"]
paths(__name__, {"datasets": "."})
