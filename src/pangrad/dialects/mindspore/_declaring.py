"""The decorator of MindSpore's public functions, which can also make them methods of its tensor."""

from __future__ import annotations

from pangrad.dialects.kit import Public
from pangrad.dialects.mindspore._tensor import Tensor

public = Public[None](tensor=Tensor)
