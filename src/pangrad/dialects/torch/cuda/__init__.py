"""`torch.cuda`. Without a GPU, it answers as the original's CPU build does."""

from pangrad.core.errors import OutOfMemoryError
from pangrad.dialects.declare import lazy
from pangrad.dialects.torch._creation import tensor_types as _tensor_types
from pangrad.dialects.torch.cuda import memory, random
from pangrad.dialects.torch.cuda._devices import (
    current_device,
    device,
    device_count,
    device_of,
    get_device_capability,
    get_device_name,
    get_device_properties,
    init,
    is_available,
    is_bf16_supported,
    set_device,
    synchronize,
)
from pangrad.dialects.torch.cuda._streams import Event, Stream, current_stream, default_stream, set_stream, stream

is_initialized = is_available  # a GPU is set up when it is first used, unnoticed


def ipc_collect() -> None:
    """No memory is shared between processes, so none is left to collect."""


def is_current_stream_capturing() -> bool:
    """pangrad captures graphs only while no code of the program runs."""
    return False


globals().update(_tensor_types("torch.cuda"))
lazy(__name__, {".memory": memory.__all__, ".random": random.__all__})
