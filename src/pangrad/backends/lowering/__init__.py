"""The primitives that are maps alone, and so lower alike on every back end. Importing a family registers it."""

from pangrad.backends.lowering import elementwise, normalization, reductions
