"""`torch.cuda`. Without a GPU, it answers as the original's CPU build does."""

from typing import TYPE_CHECKING

from pangrad.core.errors import OutOfMemoryError
from pangrad.dialects.kit import properties
from pangrad.dialects.torch.cuda import memory, nvtx, random
from pangrad.dialects.torch.cuda._devices import (
    current_device,
    device,
    device_count,
    device_of,
    get_device_capability,
    get_device_name,
    get_device_properties,
    init,
    ipc_collect,
    is_available,
    is_bf16_supported,
    is_initialized,
    set_device,
    synchronize,
)
from pangrad.dialects.torch.cuda._streams import (
    Event,
    Stream,
    current_stream,
    default_stream,
    is_current_stream_capturing,
    set_stream,
    stream,
)
from pangrad.dialects.torch.cuda._tensor_types import (
    BFloat16Tensor,
    BoolTensor,
    ByteTensor,
    CharTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
    ShortTensor,
)
from pangrad.dialects.torch.cuda.memory import (
    empty_cache,
    max_memory_allocated,
    max_memory_cached,
    max_memory_reserved,
    mem_get_info,
    memory_allocated,
    memory_cached,
    memory_reserved,
    memory_stats,
    memory_summary,
    reset_max_memory_allocated,
    reset_max_memory_cached,
    reset_peak_memory_stats,
)
from pangrad.dialects.torch.cuda.random import (
    get_rng_state,
    get_rng_state_all,
    initial_seed,
    manual_seed,
    manual_seed_all,
    seed,
    seed_all,
    set_rng_state,
    set_rng_state_all,
)

if TYPE_CHECKING:  # a program gets them on first use
    from pangrad.dialects.torch.cuda import amp

properties(__name__, _initialized=property(lambda _: is_initialized()))
