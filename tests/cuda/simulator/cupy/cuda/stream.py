import itertools
import time

from .. import simulator
from ..simulator import CUDARuntimeError
from . import runtime
from .graph import Graph

_pointers = itertools.count(0x5100_0000_0000, 64)  # wide, so that a cut to 32 bits shows


class Stream:
    def __new__(cls, null=False, non_blocking=False):
        if null and 0 in simulator.streams:
            return cls.null
        self = super().__new__(cls)
        self.ptr, self.device_id = (0, -1) if null else (next(_pointers), runtime.getDevice())
        self.is_non_blocking, self._previous = non_blocking, []
        simulator.streams[self.ptr] = self
        return self

    def use(self):
        if self.device_id not in (-1, runtime.getDevice()):
            raise RuntimeError(f"This stream was not created on device {runtime.getDevice()}")
        simulator.current.streams[runtime.getDevice()] = self
        return self

    def __enter__(self):
        self._previous.append((runtime.getDevice(), get_current_stream()))
        return self.use()

    def __exit__(self, *error):
        device, stream = self._previous.pop()
        simulator.current.streams[device] = stream

    def synchronize(self):
        simulator.synchronize(self)

    def record(self, event=None):
        event = event or Event(disable_timing=True)
        event.record(self)
        return event

    def wait_event(self, event):
        event._catch_up()

    def is_capturing(self):
        return self in simulator.capturing

    def begin_capture(self, mode=None):
        if not self.ptr:
            raise RuntimeError("the null stream can't be captured")
        if self.is_capturing():
            raise CUDARuntimeError(401, "the stream is capturing already")
        self._recorded, self._spoiled = [], False
        simulator.capturing.append(self)

    def end_capture(self):
        if not self.is_capturing():
            raise CUDARuntimeError(401, "the stream is not capturing")
        simulator.capturing.remove(self)
        if self._spoiled:
            raise CUDARuntimeError(901, "an earlier error spoiled the capture")
        return Graph(self._recorded, self.device_id)


Stream.null = Stream(null=True)


class Event:
    def __init__(self, block=False, disable_timing=False, interprocess=False):
        self._device, self._timed = runtime.getDevice(), not disable_timing
        self._stream = self._time = None

    def record(self, stream=None):
        stream = stream or get_current_stream()
        if self._device != (stream.device_id if stream.ptr else runtime.getDevice()):
            raise CUDARuntimeError(400, "the event and the stream belong to different devices")
        simulator.refuse_capture(stream, "recording an event (not simulated)")
        self._stream, self._time, self._polled = stream, time.perf_counter(), False

    def _catch_up(self):
        if self._stream:
            device, simulator.current.device = simulator.current.device, self._device
            try:
                simulator.catch_up(self._stream)
            finally:
                simulator.current.device, self._stream = device, None

    def synchronize(self):
        simulator.counts.synchronizations += 1
        self._catch_up()

    @property
    def done(self):
        """False once if a copy is still to come, so that both answers occur and polling ends."""
        if self._stream and simulator.is_behind(self._stream) and not self._polled:
            self._polled = True
            return False
        self._catch_up()
        return True


def get_current_stream(device_id=-1):
    return simulator.current.streams.get(runtime.getDevice() if device_id == -1 else device_id, Stream.null)


def get_elapsed_time(start_event, end_event):
    if not all(event._timed and event._time for event in (start_event, end_event)) or end_event._stream:
        raise CUDARuntimeError(400, "both events must be timed, recorded and waited for")
    return (end_event._time - start_event._time) * 1000
