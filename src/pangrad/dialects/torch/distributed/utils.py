"""What libraries use to give every rank the same model."""

from __future__ import annotations

from collections.abc import Container

from pangrad.dialects.kit import hints
from pangrad.dialects.torch.distributed._groups import ProcessGroup, ranks_of
from pangrad.distributed.replicas import broadcast_in_place
from pangrad.nn import Module

__all__: list[str] = []


@hints("broadcast_bucket_size")
def _sync_module_states(
    module: Module,
    process_group: ProcessGroup,
    broadcast_bucket_size: int,
    src: int,
    params_and_buffers_to_ignore: Container[str],
    broadcast_buffers: bool = True,
) -> None:
    """Take the parameters and buffers of the group's rank `src`, but for those named."""
    named = [*module.named_parameters(), *(module.named_buffers() if broadcast_buffers else ())]
    shared = [x for name, x in named if name not in params_and_buffers_to_ignore]
    broadcast_in_place(shared, src, group=ranks_of(process_group))
