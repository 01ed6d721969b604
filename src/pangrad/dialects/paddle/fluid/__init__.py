"""Release 1's API. Its operations go into a program, unless they are inside `dygraph.guard` or are given tensors."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.paddle._places import CPUPlace, CUDAPinnedPlace, CUDAPlace
from pangrad.dialects.paddle.device import is_compiled_with_cuda
from pangrad.dialects.paddle.fluid._feeding import DataFeeder, create_lod_tensor, create_random_int_lodtensor
from pangrad.dialects.paddle.nn._parameters import ParamAttr
from pangrad.dialects.paddle.static._building import data
from pangrad.dialects.paddle.static._executor import (
    BuildStrategy,
    CompiledProgram,
    ExecutionStrategy,
    Executor,
    ParallelExecutor,
)
from pangrad.dialects.paddle.static._modes import (
    cpu_places,
    cuda_places,
    device_guard,
    get_flags,
    name_scope,
    set_flags,
)
from pangrad.dialects.paddle.static._modes import disable_static as enable_dygraph
from pangrad.dialects.paddle.static._modes import enable_static as disable_dygraph
from pangrad.dialects.paddle.static._programs import (
    Parameter,
    Program,
    Variable,
    default_main_program,
    default_startup_program,
    program_guard,
)
from pangrad.dialects.paddle.static._scopes import LoDTensor, Scope, global_scope, scope_guard
from pangrad.dialects.paddle.static._scopes import LoDTensor as Tensor
from pangrad.dialects.paddle.static._training import append_backward, gradients
from pangrad.dialects.paddle.utils import generate, guard, run_check

if ON_FIRST_USE:
    from pangrad.dialects.paddle.fluid import (
        clip,
        core,
        dygraph,
        initializer,
        io,
        layers,
        metrics,
        nets,
        optimizer,
        regularizer,
    )
    from pangrad.dialects.paddle.fluid.dygraph._base import enabled as in_dygraph_mode
    from pangrad.dialects.paddle.fluid.dygraph._base import load_dygraph, save_dygraph
    from pangrad.dialects.paddle.fluid.layers._tensors import one_hot_appended as one_hot
    from pangrad.dialects.paddle.static._files import load, load_program_state, save, set_program_state
    from pangrad.dialects.paddle.static.nn._layers import embedding

paths(
    __name__,
    {
        **dict.fromkeys(["backward", "compiler", "data_feeder", "executor", "framework", "param_attr"], "."),
        "unique_name": {"generate": generate, "guard": guard},
        "install_check": {"run_check": run_check},
        "reader": ".io",
    },
)
del generate, guard, run_check
