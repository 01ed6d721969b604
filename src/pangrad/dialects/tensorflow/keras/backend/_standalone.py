"""What the backend of Keras had before it joined TensorFlow."""

from __future__ import annotations

from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow.keras._arguments import data_format_of, one_of
from pangrad.dialects.tensorflow.keras._state import Settings


@public
def image_dim_ordering() -> str:
    """Whether images have their channels last, "tf", or first, "th"."""
    return "tf" if Settings.data_format == "channels_last" else "th"


@public
def set_image_dim_ordering(dim_ordering: str) -> None:
    """`set_image_data_format`, with "tf" for channels last and "th" for channels first."""
    is_last = one_of(dim_ordering, "dim_ordering", "tf", "th") == "tf"
    Settings.data_format = "channels_last" if is_last else "channels_first"


@public
def normalize_data_format(value: str | None) -> str:
    """The format in lower case, or the default one for None."""
    return data_format_of(value)
