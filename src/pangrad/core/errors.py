"""The errors that pangrad raises on purpose. The command line prints each as one line."""


class PangradError(Exception):
    """A failure whose message names the cause, so that a traceback adds nothing."""


class ShapeError(PangradError, ValueError, RuntimeError):
    """Shapes don't fit. NumPy users catch ValueError and PyTorch users RuntimeError, so it is both."""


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


class UnsupportedError(PangradError, NotImplementedError):
    """A name or an argument's value that pangrad doesn't implement."""


class DataError(PangradError, ValueError):
    """A user's file or dataset is missing, damaged or ambiguous."""


def report_as(name: str, *errors: type[PangradError]) -> None:
    """Make `type(error).__name__` the built-in name that another framework's programs print. Tracebacks keep ours."""
    for error in errors:
        if not any(base.__name__ == name for base in error.__mro__[1:]):
            raise TypeError(f"{error.__qualname__} is not a {name}.")
        error.__name__ = name


def report_as_themselves() -> None:
    """Undo `report_as`."""
    for error in PangradError.__subclasses__():
        error.__name__ = error.__qualname__.rpartition(".")[2]
