"""The primitives that have kernels of their own on a processor, as regions. Importing a family registers it."""

from pangrad.backends.cpu.lowering import (
    attention,
    convolution,
    ctc,
    joining,
    lookups,
    pooling,
    products,
    random,
    recurrent,
    resampling,
    scans,
    selection,
)
from pangrad.backends.cpu.lowering.work import Work
