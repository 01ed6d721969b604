"""Random masks."""

from __future__ import annotations

from pangrad.backends.cpu.kernels.twister import twist_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers, positions
from pangrad.backends.cpu.regions import Call, Region, address, dynamic
from pangrad.backends.views import View
from pangrad.ops.random import RandomMask
from pangrad.ops.twister import STATE_WORDS, Twist


@lowers(RandomMask)
def random_mask(work: Work, op: RandomMask, key: View, probability: View) -> None:
    work.assign(work.result(), op.formula, positions(op.shape), key, probability)


@lowers(Twist)
def twist(work: Work, op: Twist, key: View) -> None:
    words = work.result()
    work.copy(words.narrow(0, 0, STATE_WORDS), key)
    call = Call(twist_kernel, address(words, written=True), dynamic(op.rounds * STATE_WORDS))
    work.add(Region([call], words.size / 2))
