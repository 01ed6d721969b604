"""Each primitive as stages: maps, which can be fused, and regions of other kernels. Importing a family registers it."""

from pangrad.backends.cpu.lowering import (
    attention,
    convolution,
    elementwise,
    lookups,
    normalization,
    pooling,
    products,
    random,
    recurrent,
    reductions,
)
from pangrad.backends.cpu.lowering.work import LOWERINGS, NoKernel, Work
