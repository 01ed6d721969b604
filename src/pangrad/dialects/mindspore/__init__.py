"""MindSpore's API on pangrad's engine. See docs/mindspore.md."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.mindspore import _methods, _rare_methods, context, ops
from pangrad.dialects.mindspore._compiling import (
    JitConfig,
    constexpr,
    jit,
    jit_class,
    lazy_inline,
    ms_function,
    mutable,
)
from pangrad.dialects.mindspore._gradients import get_grad, grad, value_and_grad, vjp
from pangrad.dialects.mindspore._parameter import Parameter, ParameterTuple
from pangrad.dialects.mindspore._seeding import Generator, get_seed, initial_seed, manual_seed, set_seed
from pangrad.dialects.mindspore._tensor import Tensor, from_numpy, tensor
from pangrad.dialects.mindspore._types import (
    Type,
    bfloat16,
    bool,
    bool_,
    byte,
    complex64,
    complex128,
    double,
    dtype_to_nptype,
    dtype_to_pytype,
    float16,
    float32,
    float64,
    float_,
    float_type,
    half,
    int8,
    int16,
    int32,
    int64,
    int_,
    int_type,
    intc,
    intp,
    long,
    number_type,
    pytype_to_dtype,
    short,
    single,
    string,
    ubyte,
    uint8,
    uint16,
    uint32,
    uint64,
)
from pangrad.dialects.mindspore.context import (
    COMPATIBLE,
    GRAPH_MODE,
    LAX,
    PYNATIVE_MODE,
    STRICT,
    ParallelMode,
    get_auto_parallel_context,
    get_context,
    reset_auto_parallel_context,
    set_auto_parallel_context,
    set_context,
    set_deterministic,
    set_device,
    set_recursion_limit,
)
from pangrad.dialects.mindspore.ops import is_tensor
from pangrad.dialects.mindspore.ops._sparse_tensors import COOTensor, CSRTensor, RowTensor, SparseTensor
from pangrad.ops import no_grad as _no_grad

if ON_FIRST_USE:
    from pangrad.dialects.mindspore import (
        amp,
        boost,
        common,
        communication,
        dataset,
        log,
        mindrecord,
        mint,
        nn,
        numpy,
        onnx,
        profiler,
        runtime,
        train,
    )
    from pangrad.dialects.mindspore._transforming import jacfwd, jacrev, jvp, recompute, vmap
    from pangrad.dialects.mindspore.amp import DynamicLossScaleManager, FixedLossScaleManager, build_train_network
    from pangrad.dialects.mindspore.profiler import Profiler
    from pangrad.dialects.mindspore.train import (
        Callback,
        CheckpointConfig,
        DatasetHelper,
        EarlyStopping,
        History,
        LossMonitor,
        Model,
        ModelCheckpoint,
        RunContext,
        SummaryCollector,
        SummaryRecord,
        TimeMonitor,
        data_sink,
        load_checkpoint,
        load_param_into_net,
        save_checkpoint,
    )
    from pangrad.dialects.mindspore.train._exporting import export, load

__version__ = "2.10.0"

paths(__name__, {"dtype": "._types"})
