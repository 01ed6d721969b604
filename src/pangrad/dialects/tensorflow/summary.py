"""`tf.summary`: event files for TensorBoard."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.annotations import Int, Message, TensorLike
from pangrad.dialects.tensorflow._framework.graph import get_current_name_scope
from pangrad.dialects.tensorflow._framework.op import Input, Opaque, op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.formats import events

__all__ = [
    "SummaryWriter", "create_file_writer", "create_noop_writer", "flush", "histogram", "image", "record_if", "scalar",
    "text",
]  # fmt: skip


class _Defaults(threading.local):
    """Each thread has its own, so that workers can log to different folders."""

    writer: SummaryWriter | None = None
    step: TensorLike | None = None
    condition: TensorLike | Callable[[], TensorLike] = True


_defaults = _Defaults()


@contextmanager
def _setting(**values: object) -> Iterator[None]:
    before = {key: getattr(_defaults, key) for key in values}
    vars(_defaults).update(values)
    try:
        yield
    finally:
        vars(_defaults).update(before)


class SummaryWriter:
    """An event file, to which summaries go while it is the default."""

    def __init__(self, logdir: str | os.PathLike[str] | None, suffix: str) -> None:
        self._events = None if logdir is None else events.EventWriter(logdir, suffix)

    def close(self) -> None:
        if self._events is not None:
            self._events.close()

    @contextmanager
    def as_default(self, step: TensorLike | None = None) -> Iterator[SummaryWriter]:
        with _setting(writer=self, **({} if step is None else {"step": step})):
            yield self

    def set_as_default(self, step: TensorLike | None = None) -> None:
        vars(_defaults).update(writer=self, **({} if step is None else {"step": step}))

    def flush(self) -> None:
        """Events are never held back."""


@public(hints=("max_queue", "flush_millis", "experimental_trackable", "experimental_mesh"))
def create_file_writer(
    logdir: str | os.PathLike[str],
    max_queue: Int = None,
    flush_millis: Int = None,
    filename_suffix: str | None = None,
    name: str | None = None,
    experimental_trackable: bool = False,
    experimental_mesh: None = None,
) -> SummaryWriter:
    """A writer of a new event file in `logdir`."""
    return SummaryWriter(logdir, filename_suffix or ".v2")


@public
def create_noop_writer() -> SummaryWriter:
    """A writer that writes nothing."""
    return SummaryWriter(None, "")


@public(hints=("writer",))
def flush(writer: SummaryWriter | None = None, name: str | None = None) -> None:
    """Events are never held back."""


@public
def record_if(condition: TensorLike | Callable[[], TensorLike]) -> AbstractContextManager[None]:
    """A block in which summaries are written only if the condition holds."""
    return _setting(condition=condition)


@op("WriteSummary", result=lambda *_: TensorSpec((), "bool"), stateful=True, gradient=False)
def _write(writer: Opaque, encode: Opaque, data: Input, step: Int, wanted: bool | Any) -> Tensor:
    wanted = wanted and writer._events is not None
    for summary in encode(data._peek()) if wanted else ():
        writer._events.write(summary, step)
    return from_array(bool(wanted))


def _summarize(
    name: str, encode: Callable[[str, np.ndarray], Sequence[object]], data: TensorLike, step: TensorLike | None
) -> Tensor:
    if _defaults.writer is None:
        return from_array(False)
    step, condition = _defaults.step if step is None else step, _defaults.condition
    if step is None:
        raise ValueError("No step set. Pass `step`, or call tf.summary.experimental.set_step().")
    tag = f"{get_current_name_scope()}/{name}".lstrip("/")
    wanted = condition() if callable(condition) else condition
    return _write(_defaults.writer, lambda array: encode(tag, array), data, step, wanted)


@public(hints=("description",))
def scalar(name: str, data: TensorLike, step: Int = None, description: str | None = None) -> Tensor:
    """Write a number for a step. Gives whether it was written."""
    return _summarize(name, lambda tag, array: [events.scalar_tensor(tag, array.item())], data, step)


@public(hints=("description",))
def histogram(
    name: str, data: TensorLike, step: Int = None, buckets: Int = None, description: str | None = None
) -> Tensor:
    """Write how the values are spread at a step."""
    return _summarize(name, lambda tag, array: [events.histogram(tag, array, buckets or 30)], data, step)


@public(hints=("description",))
def text(name: str, data: TensorLike, step: Int = None, description: str | None = None) -> Tensor:
    """Write strings for a step."""
    return _summarize(name, lambda tag, array: [events.text(tag, b"\n\n".join(array.flat).decode())], data, step)


@public(hints=("description",))
def image(
    name: str, data: TensorLike, step: Int = None, max_outputs: int = 3, description: str | None = None
) -> Tensor:
    """Write the first pictures of a batch for a step. Floats run from 0 to 1."""

    def encode(tag: str, array: np.ndarray) -> list[Message]:
        pixels = array if array.dtype == np.uint8 else (array.clip(0, 1) * 255.5).astype(np.uint8)
        return [events.image(f"{tag}/{place}", each) for place, each in enumerate(pixels[:max_outputs])]

    return _summarize(name, encode, data, step)


@public
def get_step() -> Int:
    """The step of the summaries that are given none."""
    return _defaults.step


@public
def set_step(step: Int) -> None:
    """Set the step of the summaries that are given none."""
    _defaults.step = step


paths(__name__, {"experimental": {"get_step": get_step, "set_step": set_step}})
