"""The primitives that are more than maps on a GPU. Importing a family registers it."""

from pangrad.backends.cuda.lowering import attention, convolution, lookups, pooling, products, recurrent
from pangrad.backends.cuda.lowering.work import Work
