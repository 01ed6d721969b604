"""Streams and events. A GPU's work all runs in one order, so a stream is only a name, and waiting for one is free."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, Self

from pangrad.core.device import Device
from pangrad.dialects.kit import hints, public
from pangrad.dialects.torch._placement import DEVICES, DeviceLike, gpu_for
from pangrad.dialects.torch.cuda import _devices


class Event:
    """A mark in a GPU's work, to wait for or to time."""

    @hints("interprocess", "external")
    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False, external: bool = False
    ) -> None:
        _devices.init()
        self._timed, self._blocking = enable_timing, blocking
        self.device: DeviceLike = None
        self._event: Any = None

    def record(self, stream: Stream | None = None) -> None:
        gpu = _devices.gpu_at(None if stream is None else stream.device)
        _devices.launch_recorded()
        with gpu.current():
            self._event = gpu.arrays.cuda.Event(block=self._blocking, disable_timing=not self._timed)
            self._event.record()
        self.device = DEVICES[gpu.device]

    def wait(self, stream: Stream | None = None) -> None:
        (stream or current_stream()).wait_event(self)

    def query(self) -> bool:
        return self._event is None or bool(self._event.done)

    def synchronize(self) -> None:
        if self._event is not None:
            self._event.synchronize()

    def elapsed_time(self, end_event: Event) -> float:
        """In milliseconds."""
        if not all(event._timed and event._event is not None for event in (self, end_event)):
            raise ValueError("Both events must be made with enable_timing=True, and recorded.")
        if self.device != end_event.device:
            raise RuntimeError(f"Events on {self.device} and {end_event.device} have no common clock.")
        self.synchronize()
        end_event.synchronize()
        return float(_devices.gpu_at(self.device).arrays.cuda.get_elapsed_time(self._event, end_event._event))


class Stream:
    """A name for a GPU's one queue of work. As a context, it is the current stream."""

    cuda_stream = 0  # CUDA's default stream, for libraries that want to launch in order with pangrad

    def __init__(self, device: DeviceLike = None, priority: int = 0) -> None:
        self.device, self.priority = DEVICES[gpu_for(device)], priority
        self._entered = ExitStack()

    def __enter__(self) -> Self:
        self._entered.enter_context(stream(self))
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.close()

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device={self.device} cuda_stream={self.cuda_stream:#x}>"

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        if event.device != self.device:
            event.synchronize()

    def wait_stream(self, stream: Stream) -> None:
        if stream.device != self.device:
            stream.synchronize()

    def query(self) -> bool:
        """Waits, since an event recorded just now would hardly ever be done."""
        self.synchronize()
        return True

    def synchronize(self) -> None:
        _devices.synchronize(self.device)


class _Current(threading.local):
    def __init__(self) -> None:
        self.streams: dict[Device, Stream] = {}


_current = _Current()
_default_on = cache(Stream)


@public
def default_stream(device: DeviceLike = None) -> Stream:
    """The stream that a GPU starts with."""
    return _default_on(gpu_for(device))


@public
def current_stream(device: DeviceLike = None) -> Stream:
    """This thread's stream on a GPU."""
    return _current.streams.get(gpu_for(device)) or default_stream(device)


@public
def set_stream(stream: Stream | None) -> None:
    """Make a stream the current one, and its GPU too."""
    if stream is not None:
        _current.streams[gpu_for(stream.device)] = stream
        _devices.set_device(stream.device)


@public
@contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    """A block in which this stream is the current one."""
    if stream is None:
        yield
        return
    before = current_stream(stream.device)
    with _devices.device(stream.device):
        set_stream(stream)
        try:
            yield
        finally:
            set_stream(before)


@public
def is_current_stream_capturing() -> bool:
    """Never: pangrad captures graphs only while no code of the program runs."""
    return False
