"""PyTorch's random stream."""

from __future__ import annotations

from pangrad.backends.cpu.kernels.twister import twist_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.regions import Call, Region, address, dynamic
from pangrad.backends.views import View
from pangrad.ops.twister import STATE_WORDS, Twist


@lowers(Twist)
def twist(work: Work, op: Twist, key: View) -> None:
    words = work.result()
    work.copy(words.narrow(0, 0, STATE_WORDS), key)
    call = Call(twist_kernel, address(words, written=True), dynamic(words.size - STATE_WORDS))
    work.add(Region([call], words.size / 2))
