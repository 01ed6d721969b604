"""Process groups and collectives. Whatever backend a program names, they run on MPI."""

from datetime import timedelta

from pangrad.dialects.kit import paths
from pangrad.dialects.torch.distributed import _groups
from pangrad.dialects.torch.distributed._collectives import (
    P2POp,
    ReduceOp,
    Work,
    all_gather,
    all_gather_into_tensor,
    all_gather_object,
    all_reduce,
    all_to_all,
    all_to_all_single,
    barrier,
    batch_isend_irecv,
    broadcast,
    broadcast_object_list,
    gather,
    gather_object,
    irecv,
    isend,
    monitored_barrier,
    recv,
    reduce,
    reduce_scatter,
    reduce_scatter_tensor,
    scatter,
    scatter_object_list,
    send,
)
from pangrad.dialects.torch.distributed._groups import (
    Backend,
    GroupMember,
    ProcessGroup,
    _get_default_group,
    destroy_process_group,
    get_backend,
    get_default_backend_for_device,
    get_global_rank,
    get_group_rank,
    get_process_group_ranks,
    get_rank,
    get_world_size,
    group,
    init_process_group,
    is_available,
    is_gloo_available,
    is_initialized,
    is_mpi_available,
    is_nccl_available,
    is_torchelastic_launched,
    new_group,
)

reduce_op = ReduceOp
paths(
    __name__,
    {
        "distributed_c10d": __name__,
        "constants": {"default_pg_timeout": timedelta(minutes=30)},
        "nn.functional": ".nn",
        "elastic.multiprocessing.errors": {"record": _groups.record},
    },
)
