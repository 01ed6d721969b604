"""A communicator for programs that run alone as well as on several ranks."""

from __future__ import annotations

from pangrad import distributed
from pangrad.dialects.kit import public
from pangrad.dialects.nnabla.communicators import Communicator

__all__ = ["create_communicator", "current_communicator", "single_or_rankzero"]

_current: Communicator | None = None


@public(hints=("ignore_error", "extension_module", "type_config"))
def create_communicator(
    ignore_error: bool = False, extension_module: str = "cudnn", type_config: str = "float"
) -> Communicator | None:
    """One that is ready for use, or None in a process that is alone."""
    global _current
    _current = Communicator() if distributed.size() > 1 else None
    if _current is not None:
        _current.init()
    return _current


@public
def current_communicator() -> Communicator | None:
    """What `create_communicator` last gave."""
    return _current


@public
def single_or_rankzero() -> bool:
    """Whether this is the process that should log and save."""
    return _current is None or _current.rank == 0
