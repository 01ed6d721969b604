"""The named arrays of a file in any format, for `pangrad inspect`, `pangrad convert`, `load` and `save`."""

from pangrad.formats.weights.catalog import FAMILIES, Format, format_for, read_weights, write_weights
from pangrad.formats.weights.contents import Contents, flatten
from pangrad.formats.weights.editing import edit

__all__ = ["FAMILIES", "Contents", "Format", "edit", "flatten", "format_for", "read_weights", "write_weights"]
