"""The CTC loss, a sequence to a chunk."""

from __future__ import annotations

from functools import partial

from pangrad.backends.cpu.kernels.ctc import MARGIN, Labelled, Tables, alignment_kernel, starts_kernel
from pangrad.backends.cpu.lowering.work import Work, lowers
from pangrad.backends.cpu.program import CULPRIT, FAILED
from pangrad.backends.cpu.regions import Call, Region, address, dynamic
from pangrad.backends.lowering.work import require
from pangrad.backends.unknowns import smaller
from pangrad.backends.views import Blocks, View, scratch, temporary
from pangrad.core import dtypes
from pangrad.ops.ctc import ConnectionistLoss, too_few_labels
from pangrad.ops.gathering import out_of_range

_CYCLES_PER_STATE = 20


@lowers(ConnectionistLoss)
def ctc(work: Work, op: ConnectionistLoss, scores: View, labels: View, times: View, lengths: View) -> None:
    (time, count, classes), report = scores.shape, (FAILED, CULPRIT)
    require(0 <= op.blank < classes and (labels.rank == 1 or labels.shape[0] == count))  # or the reference says why not
    scores, labels, times, lengths = map(work.contiguous, (scores, labels, times, lengths))
    losses, slopes = work.result(), work.assign(work.result(), lambda: 0)
    work.check("Input length", times, 0, time + 1)
    starts, sizes = temporary((count,), dtypes.int64), (dynamic(count), dynamic(labels.shape[-1]))
    call = Call(starts_kernel, address(lengths), address(starts, written=True), *sizes, labels.rank == 1, report)
    work.add(Region([call], count, check=too_few_labels))

    sequences, width = Blocks(count), 2 * smaller(labels.shape[-1], time) + 1 + MARGIN
    own = [
        address(scores.select(1, sequences)),
        address(slopes.select(1, sequences), written=True),
        *(dynamic(count * classes), dynamic(classes), address(labels)),
        *(address(x.select(0, sequences)) for x in (starts, lengths, times)),
    ]
    tables = [scratch((time + 1, width), dtypes.float64)]
    tables += [scratch((width,), dtypes.int64 if name == "classes" else dtypes.float64) for name in Tables._fields[1:]]
    memory = Tables._make(address(table, written=True) for table in tables)
    loss = address(losses.select(0, sequences), written=True)
    call = Call(alignment_kernel, Labelled._make(own), memory, loss, op.blank, report)
    error = partial(out_of_range, "Label", low=0, high=classes)
    work.add(Region([call], _CYCLES_PER_STATE * time * (2 * labels.size + count), [sequences], check=error))
