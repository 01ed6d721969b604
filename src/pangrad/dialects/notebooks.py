"""`%load_ext pangrad`, for IPython and Jupyter."""

from __future__ import annotations

from types import TracebackType
from typing import TYPE_CHECKING

from pangrad.core.errors import PangradError
from pangrad.dialects.finder import install
from pangrad.dialects.tracebacks import explain_missing_method, users_traceback

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load_extension(shell: InteractiveShell) -> None:
    """Answer the frameworks' imports, and show errors as `pangrad run` does."""
    install()
    shell.register_magic_function(tensorflow_version, "line")
    if not shell.custom_exceptions:  # another's handler stays
        shell.set_custom_exc((PangradError, AttributeError, ImportError), _show_error)


def tensorflow_version(line: str) -> None:
    """`%tensorflow_version 1.x` or `2.x`, as in Colab's notebooks, before TensorFlow is imported."""
    major = line.strip().partition(".")[0]
    if major not in ("1", "2"):
        raise PangradError(f"%tensorflow_version takes 1.x or 2.x, not {line.strip()!r}.")
    install("tensorflow", tf1=major == "1")


def _show_error(
    shell: InteractiveShell,
    kind: type[BaseException],
    error: BaseException,
    traceback: TracebackType,
    tb_offset: int | None = None,
) -> None:
    explain_missing_method(error)
    shell.showtraceback((kind, error, users_traceback(error)), tb_offset=tb_offset)
