"""Static programs, which are built first and then run by an executor."""

from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.paddle.static._inputs import InputSpec

if ON_FIRST_USE:
    from pangrad.dialects.paddle.static import nn
    from pangrad.dialects.paddle.static._averaging import ExponentialMovingAverage
    from pangrad.dialects.paddle.static._building import create_global_var, create_parameter, data
    from pangrad.dialects.paddle.static._executor import BuildStrategy, CompiledProgram, ExecutionStrategy, Executor
    from pangrad.dialects.paddle.static._files import (
        load,
        load_inference_model,
        load_program_state,
        load_vars,
        save,
        save_inference_model,
        save_vars,
        set_program_state,
    )
    from pangrad.dialects.paddle.static._host import Print, py_func
    from pangrad.dialects.paddle.static._measuring import auc
    from pangrad.dialects.paddle.static._modes import cpu_places, cuda_places, device_guard, name_scope
    from pangrad.dialects.paddle.static._programs import (
        Program,
        Variable,
        default_main_program,
        default_startup_program,
        program_guard,
    )
    from pangrad.dialects.paddle.static._scopes import Scope, global_scope, scope_guard
    from pangrad.dialects.paddle.static._training import append_backward, gradients
    from pangrad.dialects.paddle.static.nn._layers import scalar_accuracy as accuracy
