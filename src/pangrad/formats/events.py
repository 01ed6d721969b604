"""TensorBoard's event files: scalars, histograms, images and text."""

from __future__ import annotations

import io
import os
import socket
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from pangrad.core.errors import DTypeError, ShapeError
from pangrad.formats.files import File, blaming, name_of
from pangrad.formats.messages import Field, message_class
from pangrad.formats.records import frame, read_records

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["EventWriter", "event_class", "histogram", "image", "read_events", "scalar", "summary_class", "text"]

_MESSAGES = {
    "Event": [
        Field(1, "wall_time", "double"),
        Field(2, "step", "int64"),
        Field(3, "file_version", "string"),
        Field(5, "summary", "Summary"),
        Field(7, "session_log", "SessionLog"),
    ],
    "SessionLog": [Field(1, "status", "int32"), Field(2, "checkpoint_path", "string"), Field(3, "msg", "string")],
    "Summary": [Field(1, "value", "Value", "repeated")],
    "Value": [
        Field(1, "tag", "string"),
        Field(2, "simple_value", "float"),
        Field(4, "image", "Image"),
        Field(5, "histo", "Histogram"),
        Field(8, "tensor", "Tensor"),
        Field(9, "metadata", "Metadata"),
    ],
    "Image": [
        Field(1, "height", "int32"),
        Field(2, "width", "int32"),
        Field(3, "colorspace", "int32"),
        Field(4, "encoded_image_string", "bytes"),
    ],
    "Histogram": [
        Field(1, "min", "double"),
        Field(2, "max", "double"),
        Field(3, "num", "double"),
        Field(4, "sum", "double"),
        Field(5, "sum_squares", "double"),
        Field(6, "bucket_limit", "double", "packed"),
        Field(7, "bucket", "double", "packed"),
    ],
    "Tensor": [
        Field(1, "dtype", "int32"),
        Field(2, "tensor_shape", "Shape"),
        Field(5, "float_val", "float", "packed"),
        Field(8, "string_val", "bytes", "repeated"),
    ],
    "Shape": [Field(2, "dim", "Axis", "repeated")],
    "Axis": [Field(1, "size", "int64")],
    "Metadata": [Field(1, "plugin_data", "PluginData")],
    "PluginData": [Field(1, "plugin_name", "string"), Field(2, "content", "bytes")],
}
_FLOAT_DTYPE, _STRING_DTYPE = 1, 7
_SESSION_START = 1


@cache
def event_class() -> Any:
    return message_class("Event", _MESSAGES)


def summary_class() -> Any:
    """The message that `scalar`, `histogram`, `image` and `text` return. Joining serialized ones merges them."""
    return type(event_class()().summary)


def _summary(tag: str, **content: object) -> Any:
    return summary_class()(value=[{"tag": tag, **content}])


def scalar(tag: str, value: float) -> Any:
    return _summary(tag, simple_value=float(value))


def scalar_tensor(tag: str, value: float) -> Any:
    """A scalar as TensorFlow 2 writes it."""
    tensor = {"dtype": _FLOAT_DTYPE, "float_val": [float(value)]}
    return _summary(tag, tensor=tensor, metadata={"plugin_data": {"plugin_name": "scalars"}})


def histogram(tag: str, values: ArrayLike, bins: int | str | Sequence[float] = 30) -> Any:
    """`bins` is as in `numpy.histogram`. Values that are not finite have no bucket, and are left out."""
    flat = np.asarray(values, np.float64).ravel()
    flat = flat[np.isfinite(flat)]
    if not flat.size:
        return _summary(tag, histo={})
    counts, edges = np.histogram(flat, bins)
    moments = {"min": flat.min(), "max": flat.max(), "num": flat.size, "sum": flat.sum(), "sum_squares": flat @ flat}
    # A bucket is known by its right edge, so an empty one in front gives the first its left edge.
    return _summary(tag, histo={**moments, "bucket_limit": edges.tolist(), "bucket": [0, *counts.tolist()]})


def image(tag: str, pixels: np.ndarray) -> Any:
    """`pixels` is uint8, (height, width) or (height, width, 1 to 4 channels)."""
    from PIL import Image

    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    if pixels.dtype != np.uint8:
        raise DTypeError(f"The image {tag!r} must be uint8, not {pixels.dtype}. Scale it to 0..255 and convert it.")
    if pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4 or not pixels.size:
        raise ShapeError(f"The image {tag!r} must have shape (height, width, 1 to 4), not {pixels.shape}.")
    height, width, channels = pixels.shape
    png = io.BytesIO()
    Image.fromarray(pixels[..., 0] if channels == 1 else pixels).save(png, "PNG")
    fields = {"height": height, "width": width, "colorspace": channels, "encoded_image_string": png.getvalue()}
    return _summary(tag, image=fields)


def text(tag: str, markdown: str) -> Any:
    tensor = {"dtype": _STRING_DTYPE, "string_val": [markdown.encode(errors="backslashreplace")]}
    return _summary(tag, tensor=tensor, metadata={"plugin_data": {"plugin_name": "text"}})


def precision_recall_curve(tag: str, rows: np.ndarray) -> Any:
    """A column for each of up to 127 thresholds: true and false positives and negatives, precision and recall."""
    shape = {"dim": [{"size": size} for size in rows.shape]}
    tensor = {"dtype": _FLOAT_DTYPE, "tensor_shape": shape, "float_val": rows.ravel().tolist()}
    content = bytes([0x10, rows.shape[1]])  # the plugin's message, with the count as its second field
    return _summary(tag, tensor=tensor, metadata={"plugin_data": {"plugin_name": "pr_curves", "content": content}})


class EventWriter:
    """A new event file in `folder`. Nothing is buffered, so a kill loses no event that was written."""

    def __init__(self, folder: str | os.PathLike[str], suffix: str = "") -> None:
        os.makedirs(folder, exist_ok=True)
        seconds, nanoseconds = divmod(time.time_ns(), 10**9)  # TensorBoard reads a folder's files in name order
        name = f"events.out.tfevents.{seconds}.{nanoseconds:09}.{socket.gethostname()}.{os.getpid()}{suffix}"
        self.path = Path(folder, name)
        self._file = open(self.path, "xb")  # noqa: SIM115
        self._write(file_version="brain.Event:2")

    def write(self, summary: Any, step: int = 0, wall_time: float | None = None) -> None:
        """Add what `scalar`, `histogram`, `image` or `text` made, or a serialized summary."""
        if isinstance(summary, bytes):
            summary = summary_class().FromString(summary)
        self._write(wall_time, step=int(step), summary=summary)

    def purge_from(self, step: int) -> None:
        """Have TensorBoard hide what earlier files hold for this step and later ones, as after a restart."""
        self._write(step=step, session_log={"status": _SESSION_START})

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _write(self, wall_time: float | None = None, **fields: object) -> None:
        event = event_class()(wall_time=time.time() if wall_time is None else wall_time, **fields)
        self._file.write(frame(event.SerializeToString()))
        self._file.flush()


def read_events(source: File) -> Iterator[Any]:
    for record in read_records(source):
        with blaming(name_of(source)):
            event = event_class().FromString(record)
        yield event
