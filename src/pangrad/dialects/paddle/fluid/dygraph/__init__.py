"""Release 1's dynamic mode."""

from pangrad.dialects.kit import ON_FIRST_USE, paths
from pangrad.dialects.paddle.autograd import grad, no_grad
from pangrad.dialects.paddle.fluid._decays import (
    CosineDecay,
    ExponentialDecay,
    InverseTimeDecay,
    LambdaDecay,
    LearningRateDecay,
    LinearLrWarmup,
    MultiStepDecay,
    NaturalExpDecay,
    NoamDecay,
    PiecewiseDecay,
    PolynomialDecay,
    StepDecay,
)
from pangrad.dialects.paddle.fluid.dygraph._base import (
    TracedLayer,
    enabled,
    guard,
    load_dygraph,
    save_dygraph,
    to_variable,
)
from pangrad.dialects.paddle.fluid.dygraph._layers import (
    Conv2D,
    Conv2DTranspose,
    Conv3D,
    Dropout,
    Embedding,
    GroupNorm,
    GRUUnit,
    InstanceNorm,
    LayerNorm,
    Linear,
    Pool2D,
    PRelu,
)
from pangrad.dialects.paddle.jit import to_static as declarative
from pangrad.dialects.paddle.nn import (
    BatchNorm,
    BCELoss,
    L1Loss,
    Layer,
    LayerList,
    MSELoss,
    NLLLoss,
    ParameterList,
    Sequential,
)
from pangrad.dialects.paddle.static._modes import disable_static as enable_dygraph
from pangrad.dialects.paddle.static._modes import enable_static as disable_dygraph

if ON_FIRST_USE:
    from pangrad.dialects.paddle.fluid.dygraph import parallel
    from pangrad.dialects.paddle.fluid.dygraph.parallel import DataParallel, ParallelEnv, prepare_context

paths(
    __name__, dict.fromkeys(["base", "checkpoint", "container", "jit", "layers", "learning_rate_scheduler", "nn"], ".")
)
