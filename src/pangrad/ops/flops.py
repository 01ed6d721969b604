"""Counting the arithmetic of products, convolutions, attention and recurrent layers, from their shapes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pangrad.core import profiling
from pangrad.core.dispatch import forget_plans
from pangrad.core.primitive import Plan
from pangrad.ops.attention import Attention, AttentionGrad
from pangrad.ops.convolutions import Convolution, ConvolutionInputGrad, ConvolutionWeightGrad
from pangrad.ops.products import MatMul
from pangrad.ops.recurrent import GRUSequence, GRUSequenceGrad, LSTMSequence, LSTMSequenceGrad


def multiplications(plan: Plan) -> int:
    """Those of the textbook's method, whatever a kernel does. Other ops count for nothing."""
    op, operands, results = plan.op, plan.operands, plan.results
    match op:
        case MatMul():
            return int(results[0].size * operands[0].shape[-2 if op.transpose_a else -1])
        case Convolution():
            return int(results[0].size * math.prod(operands[1].shape[1:]))
        case ConvolutionInputGrad():
            return int(operands[0].size * math.prod(operands[1].shape[1:]))
        case ConvolutionWeightGrad():
            return int(operands[1].size * math.prod(results[0].shape[1:]))
        case Attention():
            query, key, value = operands[:3]
            return int(math.prod(query.shape[:3]) * key.shape[2] * (key.shape[3] + value.shape[3]))
        case AttentionGrad():  # the scores are computed again
            query, key, value = operands[1:4]
            return int(math.prod(query.shape[:3]) * key.shape[2] * (3 * key.shape[3] + 2 * value.shape[3]))
        case LSTMSequence():
            return int(operands[0].size * operands[3].shape[1])
        case LSTMSequenceGrad():
            return int(results[0].size * operands[3].shape[1])
        case GRUSequence():
            return int(operands[0].size * operands[2].shape[1])
        case GRUSequenceGrad():
            return int(results[0].size * operands[2].shape[1])
    return 0


@contextmanager
def counting_flops(note: Callable[[Plan, int], None]) -> Iterator[None]:
    """Call `note(plan, flops)` for each such op of any thread, on "meta" too. Each call has a plan of its own."""

    def watch(plan: Plan) -> bool:
        if count := multiplications(plan):
            note(plan, 2 * count)  # each comes with an addition
        return count > 0

    profiling.watchers.append(watch)
    try:
        forget_plans()
        yield
    finally:
        profiling.watchers.remove(watch)
