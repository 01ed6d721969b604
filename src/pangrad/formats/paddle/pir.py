"""Programs as JSON, in release 3's intermediate representation. Values have numbers; 0 stands for none."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pangrad.core import dtypes
from pangrad.formats.files import require
from pangrad.formats.paddle.records import Declared, Operation, ProgramRecord

_VERSION = 1  # later releases upgrade what they read
_TYPES = {
    "0.t_bool": np.dtype(bool), "0.t_i8": np.dtype("int8"), "0.t_ui8": np.dtype("uint8"), "0.t_i16": np.dtype("int16"),
    "0.t_i32": np.dtype("int32"), "0.t_i64": np.dtype("int64"), "0.t_f16": np.dtype("float16"),
    "0.t_bf16": dtypes.bfloat16, "0.t_f32": np.dtype("float32"), "0.t_f64": np.dtype("float64"),
    "0.t_c64": np.dtype("complex64"), "0.t_c128": np.dtype("complex128"),
}  # fmt: skip
_TYPE_TAGS = {dtype: tag for tag, dtype in _TYPES.items()}
_VALUE_TAGS: dict[type, str] = {
    bool: "0.a_bool", int: "0.a_i32", np.int64: "0.a_i64", float: "0.a_f32", np.float64: "0.a_f64", str: "0.a_str",
}  # fmt: skip
_NOT_FINITE = {"NaN": math.nan, "INF": math.inf, "-INF": -math.inf}
_ANY_PLACE = {"#": "1.a_place", "D": [0, 0, ""]}


def decode(content: bytes) -> ProgramRecord:
    """Vectors of tensors become lists of names, so the operations that pack and unpack them disappear."""
    reader = _Reader()
    for operation in json.loads(content)["program"]["regions"][0]["blocks"][0]["ops"]:
        reader.read(operation)
    reader.program.fetches = [reader.fetches[column] for column in sorted(reader.fetches)]
    return reader.program


class _Reader:
    def __init__(self) -> None:
        self.program = ProgramRecord(numbered=True)
        self.fetches: dict[int, str] = {}
        self._values: dict[int, str | list[str] | None] = {0: None}

    def read(self, operation: dict[str, Any]) -> None:
        tag = require(operation["#"], str)
        if tag == "p":
            (stored, stopped, *_), result = operation["OA"], operation["O"]
            name = self._declare(operation["A"][3], result["TT"], True, not stopped) if stored else None
            self._values[result["%"]] = name  # one that isn't stored is the state of a random generator
            return
        inputs = [self._values[operand["%"]] for operand in operation["I"]]
        attributes = {require(entry["N"], str): _value(entry["AT"]) for entry in operation["A"]}
        results = operation["O"]
        if tag == "1.fetch":
            self.fetches[int(attributes["col"])] = require(inputs[0], str)
            return
        if tag == "0.combine":
            outputs: list[Any] = [[require(name, str) for name in inputs]]
        elif tag == "0.split":
            outputs = require(inputs[0], list)
        elif tag == "0.slice":
            outputs = [require(inputs[0], list)[attributes["index"]]]
        elif tag in ("1.data", "1.feed"):
            stored = any(entry["N"] == "persistable" and _value(entry["AT"])[0] for entry in operation.get("OA", ()))
            outputs = [self._declare(attributes["name"], results[0]["TT"], stored)]
            self.program.feeds += [] if stored else outputs
        else:
            outputs = [self._declare(f"%{result['%']}", result["TT"]) for result in results]
            kind = tag.partition(".")[2].removesuffix("_")  # an underscore marks the in-place form
            self.program.operations.append(
                Operation(kind, dict(enumerate(inputs)), dict(enumerate(outputs)), attributes)
            )
        self._values.update(zip((result["%"] for result in results), outputs, strict=True))

    def _declare(
        self, name: str, kind: dict[str, Any], stored: bool = False, trainable: bool = False
    ) -> str | list[str] | None:
        if kind["#"] == "0.t_vec":
            return [require(self._declare(f"{name}.{place}", part), str) for place, part in enumerate(kind["D"])]
        if kind["#"] != "0.t_dtensor":
            return None
        shape = tuple(require(size, int) for size in kind["D"][1])
        self.program.variables[require(name, str)] = Declared(shape, _TYPES[kind["D"][0]["#"]], 0, stored, trainable)
        return name


def _value(attribute: dict[str, Any]) -> Any:
    if "VD" in attribute:
        return _NOT_FINITE[attribute["VD"]]
    value = attribute.get("D")
    if attribute["#"] == "0.a_array":
        return [_value(part) for part in require(value, list)]
    return require(value, list)[1] if attribute["#"] == "1.a_scalar" else value


def encode(program: ProgramRecord) -> bytes:
    writer = _Writer(program)
    for name in program.stored:
        trainable = int(program.variables[name].trainable)
        flags = {"A": [0, 1, 1, name], "DA": [], "OA": [1, 1 - trainable, trainable], "QA": []}
        writer.operations.append({"#": "p", "O": writer.result(name), **flags})
    for name in program.feeds:
        variable = program.variables[name]
        writer.add(
            "1.data", [], [name], {"name": name, "shape": variable.shape, "dtype": variable.dtype, "place": None}
        )
    for kind, inputs, outputs, attributes in program.operations:
        writer.add(f"1.{kind}", list(inputs.values()), list(outputs.values()), attributes)
    for column, name in enumerate(program.fetches):
        writer.add("1.fetch", [name], [name], {"name": f"fetch_name_{column}", "col": column})
    block = {"#": "block_0", "args": [], "ops": writer.operations}
    whole = {
        "base_code": {"magic": "pir", "trainable": True, "version": _VERSION},
        "program": {"regions": [{"#": "region_0", "blocks": [block]}]},
    }
    return json.dumps(whole, separators=(",", ":"), allow_nan=False).encode()


class _Writer:
    def __init__(self, program: ProgramRecord) -> None:
        self.variables = program.variables
        self.operations: list[dict[str, object]] = []
        self._numbers: dict[object, int] = {None: 0}
        self._count = 0

    def add(
        self,
        tag: str,
        inputs: Sequence[str | list[str] | None],
        outputs: Sequence[str | list[str]],
        attributes: dict[str, object],
    ) -> None:
        if tag != "0.split":
            for names in (x for x in inputs if isinstance(x, list)):
                self.add("0.combine", names, [names], {})
        operands = [{"%": self._numbers[_key(x)]} for x in inputs]
        stops = {"N": "stop_gradient", "AT": _attribute([False] * len(outputs))}
        entries = [{"N": name, "AT": _attribute(value)} for name, value in attributes.items()]
        results = list(map(self.result, outputs))
        self.operations.append({"#": tag, "A": entries, "I": operands, "O": results, "OA": [stops]})
        if tag != "0.combine":
            for names in (x for x in outputs if isinstance(x, list)):
                self.add("0.split", [names], names, {})

    def result(self, names: str | list[str]) -> dict[str, object]:
        self._count += 1
        self._numbers[_key(names)] = self._count
        return {"%": self._count, "TT": self._type(names)}

    def _type(self, names: str | list[str]) -> dict[str, object]:
        if isinstance(names, list):
            return {"#": "0.t_vec", "D": list(map(self._type, names))}
        variable = self.variables[names]
        return {"#": "0.t_dtensor", "D": [{"#": _TYPE_TAGS[variable.dtype]}, variable.shape, "NCHW", [], 0]}


def _key(names: str | list[str] | None) -> object:
    return tuple(names) if isinstance(names, list) else names


def _attribute(value: object) -> Mapping[str, object]:
    """None stands for any place."""
    if value is None:
        return _ANY_PLACE
    if isinstance(value, np.dtype):
        return {"#": "1.a_dtype", "D": value.name}
    if isinstance(value, tuple):
        return {"#": "1.a_intarray", "D": value}
    if isinstance(value, list):
        return {"#": "0.a_array", "D": list(map(_attribute, value))}
    tag = _VALUE_TAGS[type(value)]
    if isinstance(value, float) and not math.isfinite(value):
        return {"#": tag, "VD": "NaN" if math.isnan(value) else "INF" if value > 0 else "-INF"}
    return {"#": tag, "D": value.item() if isinstance(value, np.generic) else value}
