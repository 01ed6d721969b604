"""Twins of the engine's errors. They bear the built-in names of the original's, since programs print those."""

from pangrad.core import errors


class AutogradError(errors.AutogradError):
    """A gradient can't be computed, or would be wrong."""


class DeviceError(errors.DeviceError):
    """A device is absent, or operands lie on different ones."""


class DTypeError(errors.DTypeError):
    """An operation doesn't take these element types."""


class ShapeError(errors.ShapeError):
    """Shapes don't fit."""


class AxisError(errors.AxisError):
    """An axis is outside a tensor's rank."""


class NoValuesError(errors.NoValuesError):
    """The values of a tensor on the meta device are wanted."""


AutogradError.__name__ = DeviceError.__name__ = DTypeError.__name__ = ShapeError.__name__ = "RuntimeError"
AxisError.__name__, NoValuesError.__name__ = "IndexError", "NotImplementedError"
_TWINS = {
    twin.__base__: twin for twin in (AutogradError, DeviceError, DTypeError, ShapeError, AxisError, NoValuesError)
}


def give_built_in_name(error: BaseException) -> None:
    """Turn one of the engine's errors into its twin, on its way out to a PyTorch program."""
    if twin := _TWINS.get(type(error)):
        error.__class__ = twin
