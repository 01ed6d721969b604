"""`tf.contrib.summary`, for eager code: summaries by the global step, written only in a block that asks for them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.summary import flush

__all__ = [
    "always_record_summaries", "create_file_writer", "flush", "histogram", "image", "never_record_summaries",
    "record_summaries_every_n_global_steps", "scalar", "should_record_summaries",
]  # fmt: skip

_condition: ContextVar[Callable[[], bool]] = ContextVar("record_summaries", default=bool)


@public(hints=("max_queue", "flush_millis"))
def create_file_writer(
    logdir: PathLike | None, max_queue: int | None = None, flush_millis: int | None = None,
    filename_suffix: str | None = None, name: str | None = None,
) -> tf.summary.SummaryWriter:  # fmt: skip
    """A writer of event files; with no folder, one that writes nothing."""
    if logdir is None:
        return tf.summary.create_noop_writer()
    return tf.summary.create_file_writer(os.fsdecode(logdir), filename_suffix=filename_suffix)


@contextmanager
def _recording(condition: Callable[[], bool]) -> Iterator[None]:
    if not tf.executing_eagerly():
        raise UnsupportedError("pangrad's tf.contrib.summary works only in eager code. In a graph, use tf.summary.")
    token = _condition.set(condition)
    try:
        yield
    finally:
        _condition.reset(token)


@public
def always_record_summaries() -> AbstractContextManager[None]:
    """A block in which summaries are written."""
    return _recording(lambda: True)


@public
def never_record_summaries() -> AbstractContextManager[None]:
    """A block in which no summary is written."""
    return _recording(lambda: False)


@public
def record_summaries_every_n_global_steps(n: int, global_step: Variable | None = None) -> AbstractContextManager[None]:
    """A block in which summaries are written while the step is a multiple of `n`."""
    return _recording(lambda: int(_step(global_step)) % n == 0)


@public
def should_record_summaries() -> Tensor:
    """Whether a summary would be written now."""
    return tf.constant(_condition.get()())


def _step(given: Variable | Tensor | int | None) -> Variable | Tensor | int:
    return v1.train.get_or_create_global_step() if given is None else given


def _write(
    write: Callable[..., object], name: str, tensor: TensorLike, family: str | None,
    step: Variable | Tensor | int | None, **options: int,
) -> None:  # fmt: skip
    if _condition.get()():
        write(f"{family}/{name}" if family else name, tensor, step=_step(step), **options)


@public
def scalar(
    name: str, tensor: TensorLike, family: str | None = None, step: Variable | Tensor | int | None = None
) -> None:
    """Write a number."""
    _write(tf.summary.scalar, name, tensor, family, step)


@public
def histogram(
    name: str, tensor: TensorLike, family: str | None = None, step: Variable | Tensor | int | None = None
) -> None:
    """Write how a tensor's values are spread."""
    _write(tf.summary.histogram, name, tensor, family, step)


@public
def image(
    name: str, tensor: TensorLike, bad_color: None = None, max_images: int = 3, family: str | None = None,
    step: Variable | Tensor | int | None = None,
) -> None:  # fmt: skip
    """Write the first pictures of a batch."""
    only_default("contrib.summary.image", bad_color=bad_color)
    _write(tf.summary.image, name, tensor, family, step, max_outputs=max_images)
