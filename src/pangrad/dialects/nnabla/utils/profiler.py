"""The time that each function of a graph takes by itself, and that whole passes take."""

from __future__ import annotations

import csv
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import IO, Any, NamedTuple

from pangrad import ops
from pangrad.core import background
from pangrad.core.recorder import Recorder
from pangrad.core.shapes import Shape
from pangrad.core.state import state
from pangrad.dialects import nnabla
from pangrad.dialects.kit import hints
from pangrad.dialects.nnabla._arrays import FLOAT
from pangrad.dialects.nnabla._function import Function
from pangrad.dialects.nnabla._passes import plan_of
from pangrad.dialects.nnabla._solver import Solver
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.ext_utils import import_extension_module
from pangrad.dialects.nnabla.parameter import names_of_parameters

__all__ = ["GraphProfiler", "GraphProfilerCsvWriter", "ProfileStat"]

_PER_SECOND = {"m": 1e3, "u": 1e6, "n": 1e9}


class ProfileStat(NamedTuple):
    parameter_scope: str | None
    inputs_shape: list[Shape]
    args_info: list[tuple[str, object]]
    function_name: str
    mean_time: str
    n_run: int


def finish_work(ext_name: str, device_id: int | str) -> None:
    """Run what has only been recorded, and wait for the device."""
    if isinstance(state.recorder, Recorder):
        state.recorder.flush()
    background.finish()
    import_extension_module(ext_name).synchronize(device_id=str(device_id))


def write_rows(file: IO[str], rows: Iterable[Sequence[object]]) -> None:
    """CSV in which no name can pass for a spreadsheet's formula."""
    guarded = ([f"'{x}" if isinstance(x, str) and x.startswith(tuple("=+-@\t\r")) else x for x in row] for row in rows)
    csv.writer(file).writerows(guarded)


class GraphProfiler:
    """Each mean is of up to `n_run` runs. `time_scale` is "m", "u" or "n". With a `solver`, it trains the graph too."""

    @hints("backward_accum")
    def __init__(
        self, graph: Variable, device_id: int | str, ext_name: str, solver: Solver | None = None, n_run: int = 100,
        max_measure_execution_time: float = 1, time_scale: str = "m", backward_accum: bool = False,
    ) -> None:  # fmt: skip
        if n_run < 1 or time_scale not in _PER_SECOND:
            raise ValueError(f"n_run must be positive and time_scale m, u or n, not {n_run} and {time_scale!r}.")
        self.graph, self.solver, self.device_id, self.ext_name = graph, solver, str(device_id), ext_name
        self.n_run, self.max_measure_execution_time, self.time_scale = n_run, max_measure_execution_time, time_scale
        self.result: dict[str, Any] = {}
        self._names = names_of_parameters()

    def run(self) -> None:
        self.time_profiling_forward()
        self.time_profiling_backward()
        self.time_profiling_whole_graph()

    def time_profiling_forward(self) -> None:
        with ops.enable_grad():
            self.result["forward"] = [self._stat(f, f.forward) for f in plan_of(self.graph).functions]

    def time_profiling_backward(self) -> None:
        def stat(f: Function) -> ProfileStat:
            grads = [ops.ones(shape, dtype=FLOAT) for shape in f.shapes]
            return self._stat(f, lambda: f.need_grad and f.backward(grads))

        self.graph.forward()
        with ops.no_grad():
            self.result["backward"] = [stat(f) for f in plan_of(self.graph).functions]

    def time_profiling_whole_graph(self) -> None:
        passes: dict[str, Callable[[], object]] = {
            "forward_all": self.graph.forward,
            "backward_all": self.graph.backward,
        }
        for name, work in (passes | ({"training": self.training_function} if self.solver else {})).items():
            self.result[name], self.result[f"n_run_{name}"] = self._measure(work)

    def training_function(self) -> None:
        if self.solver is None:
            raise ValueError("To time training, GraphProfiler needs a solver.")
        self.graph.forward()
        self.solver.zero_grad()
        self.graph.backward(clear_buffer=True)
        self.solver.update()

    def get_result(self) -> dict[str, Any]:
        return self.result

    def print_result(self) -> None:
        print(f"time scale: {self.time_scale}")
        for direction in ("forward", "backward"):
            print(direction.center(44, "-"), *self.result[direction], "", sep="\n")
        print(f"all forward: {self.result['forward_all']}, all backward: {self.result['backward_all']}")

    def _stat(self, f: Function, work: Callable[[], object]) -> ProfileStat:
        scope = next((os.path.dirname(self._names[x]) for x in f.inputs[1:2] if x in self._names), None)
        return ProfileStat(scope, [x.shape for x in f.inputs], [*f.arguments.items()], f.name, *self._measure(work))

    def _measure(self, work: Callable[[], object]) -> tuple[str, int]:
        work()  # the first run plans and compiles
        finish_work(self.ext_name, self.device_id)
        start, elapsed, runs = time.perf_counter(), 0.0, 0
        while runs < self.n_run and elapsed <= self.max_measure_execution_time:
            work()
            finish_work(self.ext_name, self.device_id)
            elapsed, runs = time.perf_counter() - start, runs + 1
        return f"{elapsed / runs * _PER_SECOND[self.time_scale]:.8}", runs


class GraphProfilerCsvWriter:
    """Writes a profiler's settings at once, and its results at `write`."""

    def __init__(self, gb: GraphProfiler, file: IO[str] | None = None) -> None:
        self.gb, self.file = gb, file or sys.stdout
        self.fields = ["parameter_scope", "function_name", "inputs_shape", "args_info", "forward", "backward"]
        self.fields += ["forward_n_run", "backward_n_run"]
        settings = {"num. of run": gb.n_run, "device id": gb.device_id, "ext name": gb.ext_name}
        settings |= {"time scale": gb.time_scale, "nnabla version": nnabla.__version__}
        write_rows(self.file, [*settings.items(), [], self.fields])

    def write(self) -> None:
        result, rows = self.gb.result, []
        for there, back in zip(result["forward"], result["backward"], strict=True):
            arguments = ", ".join(f"{name}: {value}" for name, value in there.args_info)
            times = there.mean_time, back.mean_time, there.n_run, back.n_run
            rows.append([there.parameter_scope, there.function_name, there.inputs_shape, arguments, *times])
        titles = {"forward_all": "forward all", "backward_all": "backward all"}
        for name, title in (titles | {"training": "training(forward + backward + update)"}).items():
            if name in result:
                rows += [[], [title, result[name]], [f"{name}_n_run", result[f"n_run_{name}"]]]
        write_rows(self.file, rows)
