"""Looking into a graph: its functions, where values stop being finite, and where time goes."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np

from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._function import Function
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.parameter import names_of_parameters
from pangrad.dialects.nnabla.utils.profiler import finish_work, write_rows
from pangrad.formats.atomic import atomic_write

__all__ = ["NanInfTracer", "PrettyPrinter", "TimeProfiler", "pprint"]

_STATISTICS: dict[str, Callable[..., float]] = {
    "Med": np.median,
    "Ave": np.mean,
    "Std": np.std,
    "Min": np.min,
    "Max": np.max,
}


class PrettyPrinter:
    """For `visit`: prints each function. With `hidden`, it lists their variables in `functions`."""

    def __init__(self, summary: bool = False, hidden: bool = False) -> None:
        self._summary, self._hidden, self._names = summary, hidden, names_of_parameters()
        self.functions: list[dict[str, object]] = []

    def __call__(self, f: Function) -> None:
        scope = os.path.dirname(self._names.get(f.inputs[1], "")) if len(f.inputs) > 1 else ""
        print(name := os.path.join(scope, f"{f.name}({f.name})"))
        print(f"\tDepth = {f.rank}")
        print("\tArgs:", [f"{key}={value}" for key, value in f.arguments.items()])
        print("\tInputs:", [x.shape for x in f.inputs])
        print("\tOutputs:", f.shapes)
        print("\tBackward Inputs:", [x.need_grad for x in f.inputs])
        for kind, attribute in {"Data": "data", "Grads": "grad"}.items() if self._summary else ():
            for side, variables in {"Input": f.inputs, "Output": f.outputs}.items():
                arrays = [getattr(x, attribute).get_data("r") for x in variables]
                print(f"\t{side} {kind}:")
                for label, statistic in _STATISTICS.items():
                    print(f"\t\t{label}:  [{', '.join(str(statistic(array)) for array in arrays)}]")
        if self._hidden:
            self.functions.append({"name": name, "inputs": list(f.inputs), "outputs": f.outputs})


@public
def pprint(
    v: Variable, forward: bool = False, backward: bool = False, summary: bool = False, hidden: bool = False,
    printer: bool = False,
) -> PrettyPrinter | None:  # fmt: skip
    """Print the functions that lead to `v`, after the passes asked for. `summary` adds statistics of their arrays."""
    if forward:
        v.forward()
    if backward:
        v.backward()
    v.visit(visitor := PrettyPrinter(summary, hidden))
    return visitor if printer else None


class NanInfTracer:
    """Finds the first function that gives a NaN or an infinity.

    with NanInfTracer().trace() as tracer:
        loss.forward(function_post_hook=tracer.forward_post_hook)
        loss.backward(function_post_hook=tracer.backward_post_hook)
    """

    pre_hook = None

    def __init__(self, trace_nan: bool = True, trace_inf: bool = True, need_details: bool = True) -> None:
        self.trace_nan, self.trace_inf, self.need_details = trace_nan, trace_inf, need_details
        # For each pass and function, as it last ran: the places of its arrays that aren't finite.
        self._faults: dict[str, dict[Function, list[int]]] = {"forward": {}, "backward": {}}

    def forward_post_hook(self, f: Function) -> None:
        self._faults["forward"][f] = [place for place, y in enumerate(f.outputs) if self._is_faulty(y.data)]

    def backward_post_hook(self, f: Function) -> None:
        faulty = [place for place, x in enumerate(f.inputs) if x.need_grad and self._is_faulty(x.grad)]
        self._faults["backward"][f] = faulty

    @contextmanager
    def trace(self) -> Iterator[Self]:
        """Calls `check` at its end."""
        yield self
        self.check()

    def check(self) -> None:
        """Raise a ValueError that names the function, after printing those that ran before it."""
        for direction, faults in self._faults.items():
            for count, (f, places) in enumerate(faults.items()):
                if places:
                    print(f"Error during {direction} propagation", *list(faults)[:count], f"{f} <-- ERROR", sep="\n\t")
                    array = "Output" if direction == "forward" else "The gradient of input"
                    details = f" It takes {[x.shape for x in f.inputs]} and {f.arguments}, and gives {f.shapes}."
                    raise ValueError(
                        f"{array} {places[0]} of the function '{f.name}' (rank: {f.rank}) has nan or inf."
                        + details * self.need_details
                    )

    def _is_faulty(self, array: NdArray) -> bool:
        values = array.get_data("r")
        return bool((self.trace_nan and np.isnan(values).any()) or (self.trace_inf and np.isinf(values).any()))


class TimeProfiler:
    """Times named blocks, and in each the functions that get its hooks. Call `calc_elapsed_time` at each step."""

    def __init__(self, ext_name: str, device_id: int | str) -> None:
        self.ext_name, self.device_id, self._scope = ext_name, device_id, ""
        self._starts: dict[tuple[str, object], float] = {}
        self._latest: defaultdict[str, dict[object, float]] = defaultdict(dict)
        self._results: defaultdict[str, dict[object, list[float]]] = defaultdict(dict, summary={})

    @contextmanager
    def scope(self, scope_name: str) -> Iterator[Self]:
        outer, self._scope = self._scope, scope_name
        self.call_pre_hook("summary", scope_name)
        try:
            yield self
        finally:
            self._scope = outer
            self.call_post_hook("summary", scope_name)

    def pre_hook(self, key: object) -> None:
        self.call_pre_hook(self._scope, key)

    def post_hook(self, key: object) -> None:
        self.call_post_hook(self._scope, key)

    def call_pre_hook(self, scope_name: str, key: object) -> None:
        finish_work(self.ext_name, self.device_id)
        self._starts[scope_name, key] = time.perf_counter()

    def call_post_hook(self, scope_name: str, key: object) -> None:
        finish_work(self.ext_name, self.device_id)
        self._latest[scope_name][key] = time.perf_counter() - self._starts[scope_name, key]

    def calc_elapsed_time(self, names: str | Sequence[str] | None = None) -> None:
        """Keep the latest times of these scopes, or of all."""
        for scope in [names] if isinstance(names, str) else names or self._latest:
            for key, seconds in self._latest[scope].items():
                self._results[scope].setdefault(key, []).append(seconds)

    def get_all_results(self) -> dict[str, dict[object, list[float]]]:
        return {scope: times for scope, times in self._results.items() if times}

    def average(self, start_index: int = 0) -> dict[str, dict[object, dict[str, object]]]:
        def mean(times: list[float]) -> dict[str, object]:
            return {"time": 1000 * sum(times) / len(times) if times else float("nan"), "num": len(times), "scale": "ms"}

        results = self._results.items()
        return {scope: {key: mean(times[start_index:]) for key, times in keys.items()} for scope, keys in results}

    def to_csv(self, out_dir: str | os.PathLike[str] = "./", ignore_init: bool = True) -> None:
        """Write profile_summary.csv, with a row for each scope, and profile_detail.csv, with one for each function."""
        scopes, fields = self.average(int(ignore_init)), ("time", "scale", "num")
        summary: list[list[object]] = [["scope", *fields]]
        summary += [[name, *map(mean.get, fields)] for name, mean in scopes.pop("summary").items()]
        keys = list(dict.fromkeys(key for means in scopes.values() for key in means))
        detail: list[list[object]] = [["scope", "original_key", *(f"{x}_{scope}" for scope in scopes for x in fields)]]
        for place, key in enumerate(keys):
            label = f"{key}_{sum(str(other) == str(key) for other in keys[:place])}"
            detail.append([label, key, *(means.get(key, {}).get(x) for means in scopes.values() for x in fields)])
        os.makedirs(out_dir, exist_ok=True)
        for name, rows in {"summary": summary, "detail": detail}.items():
            with atomic_write(os.path.join(out_dir, f"profile_{name}.csv"), "w") as file:
                write_rows(file, rows)

    def __call__(self) -> None:
        for scope, means in self.average(1).items():
            print(f"### {scope} ###", *(f"{key}: {mean['time']} [ms]" for key, mean in means.items()), "", sep="\n")
