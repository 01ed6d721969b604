"""Operators, as functions and as classes."""

from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.mindspore._arguments import defined_in
from pangrad.dialects.mindspore.ops import _arrays, _composite, _math, _neural, _primitives, _random

_names = defined_in(_math, _arrays, _neural, _random, _composite, _primitives)
__all__ = list(_names)
paths(__name__, dict.fromkeys(("operations", "functional", "composite", "primitive", "function"), "."))
lazy(__name__, {"..communication": ["AllGather", "AllReduce", "Broadcast", "ReduceOp"]})
globals().update(_names)
