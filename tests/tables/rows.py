"""Tables of calls, with the values and gradients that the original frameworks give for them.

    ORIGINAL/bin/python rows.py record torch/pointwise.py [...]    # writes torch/pointwise.jsonl
    pangrad run rows.py check torch/pointwise.py [...] [-k TEXT]

A table is a Python file. Its imports, functions and classes come first; every other line is one row: an expression,
perhaps after statements that end in `;`. A row stands for each public function that it names, in full or through
those functions and classes. Its inputs are calls with literal arguments, seeded by their place in the row:

    T(2, 3) normal floats    P(2, 3) floats from 0.5 to 2    U(2, 3) floats from 0.1 to 0.9
    I(5, 2, 3) int64 below 5    J(5, 2, 3) int32 below 5    B(2, 3) booleans    C([[1, 2]], "int32") as given

The result may nest tensors, arrays, numbers and text. The gradients are those of a weighted sum of its floats, by each
T, P and U. A row runs eagerly, recorded, and for its shapes alone, in a folder of its own. A comment may hold marks:

    random      only shapes and types are compared
    by value    the shapes depend on the values, or it gives Python values that do: it isn't run for shapes alone
    no gradient    the original has none, or a wrong one
    eager       it can only run eagerly
    loose       within 1%, not 0.05%

A function that no row can hold, as it needs a GPU, several processes or a download, is named in a comment with the
test that does run it: `# torch.cuda.synchronize, torch.cuda.empty_cache: tests/cuda/on_gpu/test_torch.py`.

This file also runs under the Python 3.7 of TensorFlow 1.15.
"""

import argparse
import ast
import json
import numbers
import os
import re
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
INPUTS = {
    "T": lambda rng, *shape: rng.standard_normal(shape).astype("float32"),
    "P": lambda rng, *shape: rng.uniform(0.5, 2, shape).astype("float32"),
    "U": lambda rng, *shape: rng.uniform(0.1, 0.9, shape).astype("float32"),
    "I": lambda rng, high, *shape: rng.randint(high, size=shape).astype("int64"),
    "J": lambda rng, high, *shape: rng.randint(high, size=shape).astype("int32"),
    "B": lambda rng, *shape: rng.uniform(size=shape) < 0.5,
    "C": lambda rng, values, dtype="float32": np.array(values, dtype),
}
MOST_VALUES = 24  # of a larger tensor, a weighted sum for each of so many strands is kept


class Row(ast.NodeTransformer):
    def __init__(self, line):
        self.source, _, comment = (part.strip() for part in line.partition("  # "))
        self.marks = {mark.strip() for mark in comment.partition(":")[0].split(",")}
        self.arrays, self.tracked = [], []
        statements = self.visit(ast.parse(self.source)).body
        module = ast.parse("def row(inputs): return")
        module.body[0].body[:0] = statements[:-1]
        module.body[0].body[-1].value = statements[-1].value
        self.code = compile(ast.fix_missing_locations(module), self.source, "exec")

    def visit_Call(self, node):
        kind = getattr(node.func, "id", None)
        if kind not in INPUTS:
            return self.generic_visit(node)
        arguments = [eval(compile(ast.Expression(x), "", "eval"), {"inf": np.inf, "nan": np.nan}) for x in node.args]
        self.arrays.append(np.asarray(INPUTS[kind](np.random.RandomState(len(self.arrays)), *arguments)))
        self.tracked.append(kind in "TPU" and "no gradient" not in self.marks and "random" not in self.marks)
        return ast.parse(f"inputs[{len(self.arrays) - 1}]", mode="eval").body

    def function(self, names):
        made = {}
        exec(self.code, names, made)
        return made["row"]


def read_table(path):
    """The source of the imports and definitions, and the rows."""
    head, rows = [], []
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        defines = re.match(r'(import|from|def|class) |@|"""|\)|\s', line)
        if defines:
            head.append(line)
        elif line and not line.startswith("#"):
            rows.append(Row(line))
    return "\n".join(head), rows


def weights_for(shape):
    return np.cos(np.arange(1, 1 + int(np.prod(shape)))).reshape(shape)


def leaves(tree):
    if isinstance(tree, dict):
        return [leaf for key in sorted(tree, key=str) for leaf in [key, *leaves(tree[key])]]
    return [leaf for item in tree for leaf in leaves(item)] if isinstance(tree, (list, tuple)) else [tree]


def described(framework, leaf):
    """A leaf as plain data."""
    if framework.is_tensor(leaf):
        return dict(described(framework, framework.array(leaf)), dtype=framework.dtype(leaf))
    if isinstance(leaf, np.ndarray):
        values = leaf.ravel()
        if values.dtype.kind == "c":
            values = np.stack([values.real, values.imag], -1).ravel()
        if len(values) > MOST_VALUES and values.dtype.kind in "fiub":
            values = values * weights_for(values.shape)
            values = np.array([values[start::MOST_VALUES].sum() for start in range(MOST_VALUES)])
        return {
            "dtype": str(leaf.dtype),
            "shape": list(leaf.shape),
            "values": [described(framework, x) for x in values],
        }
    if isinstance(leaf, (bool, np.bool_)):
        return bool(leaf)
    if isinstance(leaf, numbers.Real):
        return int(leaf) if isinstance(leaf, numbers.Integral) else float(f"{leaf:.6g}")
    return leaf if leaf is None else str(leaf)


def outcome(framework, row, function):
    results, grads = framework.differentiate(lambda inputs: leaves(function(inputs)), row.arrays, row.tracked)
    sources = [array for array, tracked in zip(row.arrays, row.tracked) if tracked]
    grads = [np.zeros_like(x) if grad is None else grad for x, grad in zip(sources, grads)]
    return {"results": results, "gradients": grads}


def as_data(framework, found):
    data = {kind: [described(framework, leaf) for leaf in found[kind]] for kind in found}
    data["gradients"] = [grad["values"] for grad in data["gradients"]]
    return data


def without_values(data):
    return [{"dtype": x["dtype"], "shape": x["shape"]} if isinstance(x, dict) else None for x in data["results"]]


def agrees(got, want, tolerance):
    if isinstance(want, dict):
        return isinstance(got, dict) and all(agrees(got.get(key), want[key], tolerance) for key in want)
    if isinstance(want, list):
        if not isinstance(got, list) or len(got) != len(want):
            return False
        if want and all(type(x) is float for x in want + got):
            scale = max([abs(x) for x in want if np.isfinite(x)] + [1e-2])
            return bool(np.allclose(got, want, tolerance, tolerance * scale / 10, equal_nan=True))
        return all(agrees(*pair, tolerance) for pair in zip(got, want))
    return (
        agrees([got], [want], tolerance)
        if type(got) is type(want) is float
        else type(got) is type(want) and got == want
    )


def faults(framework, row, function, want):
    """What differs from the original, for each way to run."""
    from pangrad.core.recording import recorded

    def shapes():
        return [
            {"dtype": framework.dtype(x), "shape": framework.shape(x)} if isinstance(wanted, dict) else None
            for x, wanted in zip(
                framework.for_shapes(lambda inputs: leaves(function(inputs)), row.arrays), want["results"]
            )
        ]

    ways = {"eager": lambda: as_data(framework, outcome(framework, row, function))}
    if "eager" not in row.marks:
        ways["recorded"] = lambda: as_data(framework, recorded(outcome, framework, row, function))
        if row.arrays and "by value" not in row.marks:
            ways["shapes"] = shapes
    for way, run in ways.items():
        try:
            got, wanted = in_scratch_folder(run), want
        except Exception as error:
            yield f"{way}: {type(error).__name__}: {str(error)[:300]}"
            continue
        if way == "shapes" or "random" in row.marks:
            got, wanted = got if way == "shapes" else without_values(got), without_values(want)
        if not agrees(got, wanted, 1e-2 if "loose" in row.marks else 5e-4):
            yield f"{way}: got {json.dumps(got)[:500]}\n      for {json.dumps(wanted)[:500]}"


def in_scratch_folder(run):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            return run()
        finally:
            os.chdir(HERE)


def record(framework, path, rows, names):
    lines = []
    for row in rows:
        try:
            data = in_scratch_folder(lambda row=row: as_data(framework, outcome(framework, row, row.function(names))))
        except Exception as error:
            print(f"REFUSED {path.name}: {row.source}\n    {type(error).__name__}: {str(error).strip()[:300]}")
            continue
        if "random" in row.marks:
            data = {"results": without_values(data), "gradients": []}
        lines.append(json.dumps([row.source, data], separators=(",", ":")))
    path.with_suffix(".jsonl").write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return len(rows) - len(lines)


def check(framework, path, rows, names):
    recorded = dict(map(json.loads, path.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()))
    failed = 0
    for row in rows:
        want = recorded.get(row.source)
        found = list(faults(framework, row, row.function(names), want)) if want else ["it has not been recorded"]
        if found:
            failed += 1
            print(f"FAIL {path.name}: {row.source}", *found, sep="\n    ")
    return failed


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["record", "check"])
    parser.add_argument(
        "tables", nargs="+", type=lambda name: Path(name).resolve() if Path(name).exists() else HERE / name
    )
    parser.add_argument("-k", default="", help="check only the rows that hold this text")
    options = parser.parse_args()
    if ("pangrad" in sys.modules) != (options.action == "check") or (options.k and options.action == "record"):
        parser.error("record whole tables with an original framework, and check them with `pangrad run`")
    from frameworks import FRAMEWORKS

    warnings.simplefilter("ignore")
    failed = count = 0
    for path in options.tables:
        head, rows = read_table(path)
        rows, names = [row for row in rows if options.k in row.source], {"np": np, "inf": np.inf, "nan": np.nan}
        names["__name__"] = path.stem  # MindSpore differentiates only functions that have a module
        exec(head, names)
        failed += {"record": record, "check": check}[options.action](FRAMEWORKS[path.parent.name](), path, rows, names)
        count += len(rows)
    print(f"{count - failed} of {count} rows")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
