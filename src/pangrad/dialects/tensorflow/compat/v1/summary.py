"""`tf.summary` of 1.x: ops that give serialized summaries, and a writer for them."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Self

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Message, PathLike, TensorLike
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._graphdef import summaries
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, add_to_collections, get_collection
from pangrad.formats import events

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._sessions.session import Session

__all__ = ["FileWriter", "FileWriterCache", "Summary", "histogram", "image", "merge", "merge_all", "scalar", "text"]

Summary = events.summary_class()
Summary.Value = type(Summary().value.add())
Summary.Image, HistogramProto = type(Summary.Value().image), type(Summary.Value().histo)
Event = events.event_class()
SessionLog = type(Event().session_log)
SessionLog.STATUS_UNSPECIFIED, SessionLog.START, SessionLog.STOP, SessionLog.CHECKPOINT = range(4)
HistogramProto.__doc__ = "A histogram in a summary: its moments, and the right edge and the count of each bucket."
Event.__doc__ = "One record of an event file: a time, a step, and a summary."
SessionLog.__doc__ = "An event that says that a session has started or stopped, or has saved a checkpoint."
Summary.__doc__ = "The message that summary ops give in serialized form: tagged numbers, pictures and histograms."


def _add(
    kind: str, name: str, values: TensorLike, collections: Collection[str] | None, family: str | None = None,
    limit: int = 0,
) -> Tensor:  # fmt: skip
    name = re.sub(r"[^-/\w.]", "_", name).lstrip("/")
    with tf.name_scope(f"{family}/{name}" if family else name) as scope:
        result = summaries.summary(values, kind, f"{family}/{scope[:-1]}" if family else scope[:-1], limit, name=scope)
    if not tf.executing_eagerly():
        add_to_collections([GraphKeys.SUMMARIES] if collections is None else collections, result)
    return result


@public
def scalar(
    name: str, tensor: TensorLike, collections: Collection[str] | None = None, family: str | None = None
) -> Tensor:
    """A summary of one number, which `merge_all` finds."""
    return _add("scalar", name, tensor, collections, family)


@public
def histogram(
    name: str, values: TensorLike, collections: Collection[str] | None = None, family: str | None = None
) -> Tensor:
    """A summary of how values are distributed."""
    return _add("histogram", name, values, collections, family)


@public
def image(
    name: str, tensor: TensorLike, max_outputs: int = 3, collections: Collection[str] | None = None,
    family: str | None = None,
) -> Tensor:  # fmt: skip
    """A summary of the first `max_outputs` pictures of a batch."""
    return _add("image", name, tensor, collections, family, max_outputs)


@public
def text(name: str, tensor: TensorLike, collections: Collection[str] | None = None) -> Tensor:
    """A summary of strings."""
    return _add("text", name, tensor, collections)


@public
def merge(inputs: Iterable[Tensor], collections: Collection[str] | None = None, name: str | None = None) -> Tensor:
    """One summary that holds several."""
    result = summaries.merged(list(inputs), name=f"{name or 'Merge'}/MergeSummary")
    add_to_collections(collections or (), result)
    return result


@public
def merge_all(key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None) -> Tensor | None:
    """One summary of all those in a collection, or None if it has none."""
    found = get_collection(key, scope)
    return merge(found, name=name) if found else None


class FileWriter:
    """Writes summaries into a folder, for TensorBoard. Graphs and traces of runs are not written."""

    @hints("graph", "max_queue", "flush_secs", "graph_def", "session")
    def __init__(
        self, logdir: PathLike, graph: Graph | None = None, max_queue: int = 10, flush_secs: int = 120,
        graph_def: Message = None, filename_suffix: str | None = None, session: Session | None = None,
    ) -> None:  # fmt: skip
        self._logdir, self._suffix = os.fsdecode(logdir), filename_suffix or ""
        self._events: events.EventWriter | None = None
        self.reopen()

    def get_logdir(self) -> str:
        return self._logdir

    def reopen(self) -> events.EventWriter:
        self._events = self._events or events.EventWriter(self._logdir, self._suffix)
        return self._events

    def add_summary(self, summary: bytes | Message, global_step: int | None = None) -> None:
        """Write what a run of a summary gave, at this step."""
        self.reopen().write(summary, 0 if global_step is None else global_step)

    @hints("args", "kwargs")
    def _not_written(self, *args: object, **kwargs: object) -> None:
        pass

    add_graph = add_meta_graph = add_run_metadata = add_session_log = _not_written

    def flush(self) -> None:
        """Events are never held back."""

    def close(self) -> None:
        if self._events is not None:
            self._events.close()
            self._events = None

    __del__ = close

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_writers: dict[str, FileWriter] = {}


class FileWriterCache:
    """One FileWriter for each folder."""

    @staticmethod
    def get(logdir: str) -> FileWriter:
        if logdir not in _writers:
            _writers[logdir] = FileWriter(logdir)
        return _writers[logdir]

    @staticmethod
    def clear() -> None:
        while _writers:
            _writers.popitem()[1].close()


@public
def summary_iterator(path: PathLike) -> Iterator[Message]:
    """The events in a file that a FileWriter wrote."""
    return events.read_events(os.fsdecode(path))
