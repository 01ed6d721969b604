"""NNabla's API on pangrad's engine."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.nnabla import _operators
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._gradients import grad
from pangrad.dialects.nnabla._passes import forward_all
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.context import (
    Context,
    auto_forward,
    context_scope,
    get_auto_forward,
    get_current_context,
    no_grad,
    recompute,
    set_auto_forward,
    set_default_context,
)
from pangrad.dialects.nnabla.parameter import (
    clear_parameters,
    get_current_parameter_scope,
    get_parameters,
    load_parameters,
    parameter_scope,
    save_parameters,
)
from pangrad.dialects.nnabla.random import seed

if ON_FIRST_USE:
    from pangrad.dialects.nnabla.core.module import Module

__version__ = "1.39.0"
__all__ = [
    "NdArray", "Variable", "Context", "Module", "grad", "forward_all", "auto_forward", "context_scope",
    "get_auto_forward", "get_current_context", "no_grad", "recompute", "set_auto_forward", "set_default_context",
    "clear_parameters", "get_current_parameter_scope", "get_parameters", "load_parameters", "parameter_scope",
    "save_parameters", "seed", "communicators", "context", "core", "experimental", "ext_utils",
    "models", "function", "functions", "initializer",
    "logger", "monitor", "parameter", "parametric_functions", "random", "solvers", "utils",
]  # fmt: skip

paths(__name__, {"solver": ".solvers", "variable": {"Variable": Variable}, "contrib.context": ".ext_utils"})
