"""`tf.summary`: event files for TensorBoard."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from pangrad.dialects.declare import paths
from pangrad.dialects.tensorflow._framework.graph import get_current_name_scope
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.formats import events

__all__ = ["SummaryWriter", "create_file_writer", "flush", "histogram", "image", "record_if", "scalar", "text"]

_defaults: dict[str, Any] = {"writer": None, "step": None, "condition": True}


@contextmanager
def _setting(**values: Any) -> Iterator[None]:
    before = {key: _defaults[key] for key in values}
    _defaults.update(values)
    try:
        yield
    finally:
        _defaults.update(before)


class SummaryWriter:
    def __init__(self, logdir: Any, suffix: str) -> None:
        self._events = events.EventWriter(logdir, suffix)
        self.close = self._events.close

    @contextmanager
    def as_default(self, step: Any = None) -> Iterator[SummaryWriter]:
        with _setting(writer=self, **({} if step is None else {"step": step})):
            yield self

    def set_as_default(self, step: Any = None) -> None:
        _defaults.update(writer=self, **({} if step is None else {"step": step}))

    def flush(self) -> None:
        """Events are never held back."""


def create_file_writer(
    logdir: Any, max_queue: Any = None, flush_millis: Any = None, filename_suffix: Any = None, name: Any = None
) -> SummaryWriter:
    return SummaryWriter(logdir, filename_suffix or ".v2")


def flush(writer: Any = None, name: Any = None) -> None:
    """Events are never held back."""


def record_if(condition: Any) -> Any:
    return _setting(condition=condition)


@op("WriteSummary", result=lambda *_: TensorSpec((), "bool"), stateful=True, gradient=False)
def _write(writer: Opaque, encode: Opaque, data: Input, step: int, wanted: bool) -> Any:
    for summary in encode(data._peek()) if wanted else ():
        writer._events.write(summary, step)
    return from_array(bool(wanted))


def _summarize(name: str, encode: Callable[[str, np.ndarray], Any], data: Any, step: Any) -> Any:
    if _defaults["writer"] is None:
        return from_array(False)
    step, condition = _defaults["step"] if step is None else step, _defaults["condition"]
    if step is None:
        raise ValueError("No step set. Pass `step`, or call tf.summary.experimental.set_step().")
    tag = f"{get_current_name_scope()}/{name}".lstrip("/")
    wanted = condition() if callable(condition) else condition
    return _write(_defaults["writer"], lambda array: encode(tag, array), data, step, wanted)


def scalar(name: str, data: Any, step: Any = None, description: Any = None) -> Any:
    return _summarize(name, lambda tag, array: [events.scalar(tag, array.item())], data, step)


def histogram(name: str, data: Any, step: Any = None, buckets: Any = None, description: Any = None) -> Any:
    return _summarize(name, lambda tag, array: [events.histogram(tag, array, buckets or 30)], data, step)


def text(name: str, data: Any, step: Any = None, description: Any = None) -> Any:
    return _summarize(name, lambda tag, array: [events.text(tag, b"\n\n".join(array.flat).decode())], data, step)


def image(name: str, data: Any, step: Any = None, max_outputs: int = 3, description: Any = None) -> Any:
    def encode(tag: str, array: np.ndarray) -> list[Any]:
        pixels = array if array.dtype == np.uint8 else (array.clip(0, 1) * 255.5).astype(np.uint8)
        return [events.image(f"{tag}/{place}", each) for place, each in enumerate(pixels[:max_outputs])]

    return _summarize(name, encode, data, step)


paths(
    __name__,
    {"experimental": {"get_step": lambda: _defaults["step"], "set_step": lambda step: _defaults.update(step=step)}},
)
