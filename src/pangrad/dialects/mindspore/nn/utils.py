"""Helpers for building networks."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from pangrad.dialects.kit import paths, public

__all__ = ["no_init_parameters"]


@public
def no_init_parameters() -> AbstractContextManager[None]:
    """A block in which MindSpore puts off initializing parameters. Here they get their first values all the same."""
    return nullcontext()


paths(__name__, {"init": "pangrad.dialects.mindspore.nn.utils"})
