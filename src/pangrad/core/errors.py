"""The errors that pangrad raises on purpose. The command line prints each as one line."""

from pangrad.core.whereabouts import here

_IN_LAYER = " This is in the layer "


class PangradError(Exception):
    """A failure whose message names the cause, so that a traceback adds nothing."""


class ShapeError(PangradError, ValueError, RuntimeError):
    """Shapes don't fit. NumPy users catch ValueError and PyTorch users RuntimeError, so it is both."""

    def __init__(self, *args: object) -> None:
        if len(args) == 1 and _IN_LAYER not in str(args[0]) and (layer := here().layer):
            args = (f"{args[0]}{_IN_LAYER}{layer}.",)
        super().__init__(*args)


class DTypeError(PangradError, TypeError, RuntimeError):
    """An operation doesn't take these element types."""


class AxisError(PangradError, IndexError, ValueError):
    """An axis is outside a tensor's rank."""


class DeviceError(PangradError, RuntimeError):
    """A device is absent, or operands lie on different ones."""


class OutOfMemoryError(DeviceError, MemoryError):
    """A device has no room for a tensor."""


class NoValuesError(DeviceError, NotImplementedError):
    """The values of a tensor on the meta device are wanted."""


class AutogradError(PangradError, RuntimeError):
    """A gradient can't be computed, or would be wrong."""


class NonFiniteError(PangradError, FloatingPointError):
    """A number that should be finite is NaN or infinite."""


class UnsupportedError(PangradError, NotImplementedError):
    """A name or an argument's value that pangrad doesn't implement."""


class DataError(PangradError, ValueError):
    """A user's file or dataset is missing, damaged or ambiguous."""
