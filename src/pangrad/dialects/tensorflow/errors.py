"""`tf.errors`. Programs make these as `Error(node_def, op, message)`; the dialect passes the message alone."""

from __future__ import annotations

from typing import Any

from pangrad.core.errors import PangradError


class OpError(PangradError):
    error_code = 2

    def __init__(self, *where_and_message: Any, node_def: Any = None, op: Any = None, message: str = "") -> None:
        if len(where_and_message) >= 3:
            node_def, op, message = where_and_message[:3]
        elif where_and_message:
            message = where_and_message[-1]
        super().__init__(message)
        self.node_def, self.op, self.message = node_def, op, message


class CancelledError(OpError):
    error_code = 1


class UnknownError(OpError):
    error_code = 2


class InvalidArgumentError(OpError):
    error_code = 3


class DeadlineExceededError(OpError):
    error_code = 4


class NotFoundError(OpError):
    error_code = 5


class AlreadyExistsError(OpError):
    error_code = 6


class PermissionDeniedError(OpError):
    error_code = 7


class ResourceExhaustedError(OpError):
    error_code = 8


class FailedPreconditionError(OpError):
    error_code = 9


class AbortedError(OpError):
    error_code = 10


class OutOfRangeError(OpError):
    error_code = 11


class UnimplementedError(OpError):
    error_code = 12


class InternalError(OpError):
    error_code = 13


class UnavailableError(OpError):
    error_code = 14


class DataLossError(OpError):
    error_code = 15


class UnauthenticatedError(OpError):
    error_code = 16


class OperatorNotAllowedInGraphError(PangradError, TypeError):
    """Python asked for the truth or the elements of a tensor that has no value yet."""


class InaccessibleTensorError(PangradError, TypeError, ValueError):
    """A symbolic tensor was used outside the function, branch or loop that made it."""
