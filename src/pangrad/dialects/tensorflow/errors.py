"""`tf.errors`. Programs make these as `Error(node_def, op, message)`; the dialect passes the message alone."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from pangrad.core.errors import PangradError

__all__ = [
    "OpError", "CancelledError", "UnknownError", "InvalidArgumentError", "DeadlineExceededError", "NotFoundError",
    "AlreadyExistsError", "PermissionDeniedError", "ResourceExhaustedError", "FailedPreconditionError", "AbortedError",
    "OutOfRangeError", "UnimplementedError", "InternalError", "UnavailableError", "DataLossError",
    "UnauthenticatedError", "OperatorNotAllowedInGraphError",
]  # fmt: skip


class OpError(PangradError):
    """The base of the errors that ops raise as they run."""

    error_code = 2

    def __init__(
        self, *where_and_message: object, node_def: object = None, op: object = None, message: str = ""
    ) -> None:
        if len(where_and_message) >= 3:
            node_def, op, message = *where_and_message[:2], str(where_and_message[2])
        elif where_and_message:
            message = str(where_and_message[-1])
        super().__init__(message)
        self.node_def, self.op, self.message = node_def, op, message


class CancelledError(OpError):
    """The op was called off, as when its queue was closed."""

    error_code = 1


class UnknownError(OpError):
    """An error of no other kind."""

    error_code = 2


class InvalidArgumentError(OpError):
    """An op was given values, shapes or types that it can't take."""

    error_code = 3


class DeadlineExceededError(OpError):
    """The time for the op ran out."""

    error_code = 4


class NotFoundError(OpError):
    """A file, or an entry of one, is missing."""

    error_code = 5


class AlreadyExistsError(OpError):
    """What was to be made is there already."""

    error_code = 6


class PermissionDeniedError(OpError):
    """The system refused access."""

    error_code = 7


class ResourceExhaustedError(OpError):
    """Memory, or another resource, ran out."""

    error_code = 8


class FailedPreconditionError(OpError):
    """Something that the op needs isn't ready, such as a variable's first value."""

    error_code = 9


class AbortedError(OpError):
    """The op was given up for the sake of another."""

    error_code = 10


class OutOfRangeError(OpError):
    """The input has reached its end."""

    error_code = 11


class UnimplementedError(OpError):
    """The op can't do what was asked."""

    error_code = 12


class InternalError(OpError):
    """Something went wrong that never should."""

    error_code = 13


class UnavailableError(OpError):
    """A service can't be reached for now."""

    error_code = 14


class DataLossError(OpError):
    """Stored data is damaged."""

    error_code = 15


class UnauthenticatedError(OpError):
    """The request lacks valid credentials."""

    error_code = 16


class OperatorNotAllowedInGraphError(PangradError, TypeError):
    """Python asked for the truth or the elements of a tensor that has no value yet."""


class InaccessibleTensorError(PangradError, TypeError, ValueError):
    """A symbolic tensor was used outside the function, branch or loop that made it."""


@contextmanager
def calling_python() -> Iterator[None]:
    """An error of the program's own code, which an op calls, comes out as an op's error, with that one as its cause."""
    try:
        yield
    except PangradError:
        raise
    except Exception as error:
        kinds: dict[type[Exception], type[OpError]] = {
            ValueError: InvalidArgumentError, TypeError: InvalidArgumentError, StopIteration: OutOfRangeError,
            MemoryError: ResourceExhaustedError, NotImplementedError: UnimplementedError,
        }  # fmt: skip
        kind = next((kind for cause, kind in kinds.items() if isinstance(error, cause)), UnknownError)
        raise kind(f"{type(error).__name__}: {error}") from error
