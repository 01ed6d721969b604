"""A small builder of LLVM IR, in which a kernel's source reads like the loops that it stands for.

`for i in f.loop(n)` and `with f.when(condition)` run their Python body once, and emit the control flow.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeAlias

from pangrad.backends.cpu.target import Target
from pangrad.core import dtypes
from pangrad.core.dtypes import DType

Index: TypeAlias = "int | Value"  # known now, or only when the kernel runs
Term: TypeAlias = "float | Value"


def type_of(dtype: DType, lanes: int = 0) -> str:
    if dtype.kind == "f":
        element = {2: "half", 4: "float", 8: "double"}[dtype.itemsize]
    else:
        element = "i1" if dtype.kind == "b" else f"i{8 * dtype.itemsize}"
    return f"<{lanes} x {element}>" if lanes else element


def _suffix(dtype: DType, lanes: int) -> str:
    element = f"f{8 * dtype.itemsize}" if dtype.kind == "f" else type_of(dtype)
    return f"v{lanes}{element}" if lanes else element


class Value:
    """A scalar, or a vector of `lanes` elements. Python numbers and scalars mix with it as in NumPy."""

    __slots__ = ("f", "ref", "dtype", "lanes")

    def __init__(self, f: Function, ref: str, dtype: DType, lanes: int = 0) -> None:
        self.f, self.ref, self.dtype, self.lanes = f, ref, dtype, lanes

    def __str__(self) -> str:
        return f"{type_of(self.dtype, self.lanes)} {self.ref}"

    def __bool__(self) -> bool:
        raise TypeError("A value is known only when the kernel runs; branch on it with `when` or `select`.")

    def like(self, other: Term) -> Value:
        if isinstance(other, Value):
            return other.splat(self.lanes)
        return self.f.constant(other, self.dtype, self.lanes)

    def _new(self, instruction: str, dtype: DType | None = None) -> Value:
        return Value(self.f, self.f.assign(instruction), self.dtype if dtype is None else dtype, self.lanes)

    def _binary(self, other: Term, floating: str, signed: str, unsigned: str = "", dtype: DType | None = None) -> Value:
        other = self.like(other)
        instruction = {"f": floating, "i": signed}.get(self.dtype.kind, unsigned or signed)
        return other._new(f"{instruction} {self.splat(other.lanes)}, {other.ref}", dtype)

    def _is_identity(self, other: Term, identity: int) -> bool:
        return type(other) is int and other == identity and self.dtype.kind != "f"

    def __add__(self, other: Term) -> Value:
        return self if self._is_identity(other, 0) else self._binary(other, "fadd", "add")

    def __mul__(self, other: Term) -> Any:
        if self._is_identity(other, 0) and not self.lanes:
            return 0
        return self if self._is_identity(other, 1) else self._binary(other, "fmul", "mul")

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Term) -> Value:
        return self._binary(other, "fsub", "sub")

    def __rsub__(self, other: Term) -> Value:
        return self.like(other) - self

    def __truediv__(self, other: Term) -> Value:
        return self._binary(other, "fdiv", "")

    def __floordiv__(self, other: Term) -> Value:
        """For integers that are not negative."""
        return self._binary(other, "", "udiv")

    def __mod__(self, other: Term) -> Value:
        return self._binary(other, "frem", "urem")

    def __neg__(self) -> Value:
        return self._new(f"fneg {self}") if self.dtype.kind == "f" else 0 - self

    def __abs__(self) -> Value:
        return self.intrinsic("fabs") if self.dtype.kind == "f" else (self < 0).select(-self, self)

    def __and__(self, other: Term) -> Value:
        return self._binary(other, "", "and")

    def __or__(self, other: Term) -> Value:
        return self._binary(other, "", "or")

    def __xor__(self, other: Term) -> Value:
        return self._binary(other, "", "xor")

    def __invert__(self) -> Value:
        return self ^ -1

    def __lshift__(self, other: Term) -> Value:
        return self._binary(other, "", "shl")

    def __rshift__(self, other: Term) -> Value:
        return self._binary(other, "", "ashr", "lshr")

    def __lt__(self, other: Term) -> Value:
        return self._binary(other, "fcmp olt", "icmp slt", "icmp ult", dtypes.bool)

    def __le__(self, other: Term) -> Value:
        return self._binary(other, "fcmp ole", "icmp sle", "icmp ule", dtypes.bool)

    def __gt__(self, other: Term) -> Value:
        return self.like(other) < self

    def __ge__(self, other: Term) -> Value:
        return self.like(other) <= self

    def equals(self, other: Term) -> Value:
        return self._binary(other, "fcmp oeq", "icmp eq", dtype=dtypes.bool)

    def is_nan(self) -> Value:
        return ~self.equals(self)

    def select(self, yes: Any, no: Any) -> Value:
        model = yes if isinstance(yes, Value) else no
        return model._new(f"select {self}, {model.like(yes)}, {model.like(no)}")

    def at_most(self, bound: Term) -> Value:
        """NaN stays NaN."""
        return (self > bound).select(self.like(bound), self)

    def at_least(self, bound: Term) -> Value:
        return (self < bound).select(self.like(bound), self)

    def intrinsic(self, name: str, *others: Term) -> Value:
        arguments = [str(x) for x in (self, *map(self.like, others))]
        ref = self.f.call(type_of(self.dtype, self.lanes), f"llvm.{name}.{_suffix(self.dtype, self.lanes)}", arguments)
        return Value(self.f, ref, self.dtype, self.lanes)

    def times_plus(self, factor: Term, term: Term) -> Value:
        return self.intrinsic("fmuladd", factor, term)

    def pairs_times_plus(self, factor: Value, term: Value) -> Value:
        """`times_plus`, for words that each hold two bfloat16 values. Both products are added."""
        pairs = f"<{2 * self.lanes} x bfloat>"
        a, b = (f"{pairs} {self.f.assign(f'bitcast {x} to {pairs}')}" for x in (self, factor))
        ref = self.f.call(type_of(term.dtype, term.lanes), "llvm.x86.avx512bf16.dpbf16ps.512", [str(term), a, b])
        return Value(self.f, ref, term.dtype, term.lanes)

    def splat(self, lanes: int) -> Value:
        if self.lanes or not lanes:
            return self
        first = self.f.assign(f"insertelement {type_of(self.dtype, 1)} poison, {self}, i32 0")
        vector = Value(self.f, first, self.dtype, 1)
        return vector.shuffle(vector, [0] * lanes)

    def shuffle(self, other: Value, places: Sequence[int]) -> Value:
        listed = ", ".join(f"i32 {place}" for place in places)
        ref = self.f.assign(f"shufflevector {self}, {other}, <{len(places)} x i32> <{listed}>")
        return Value(self.f, ref, self.dtype, len(places))

    def fold(self, combine: Any) -> Value:
        """The lanes combined into a scalar, pairwise and in a fixed order."""
        if self.lanes == 1:
            return Value(self.f, self.f.assign(f"extractelement {self}, i32 0"), self.dtype)
        half = self.lanes // 2
        return combine(self.shuffle(self, range(half)), self.shuffle(self, range(half, self.lanes))).fold(combine)

    def convert(self, instruction: str, dtype: DType) -> Value:
        return self._new(f"{instruction} {self} to {type_of(dtype, self.lanes)}", dtype)

    def widened_from(self, dtype: DType) -> Value:
        """The float32 for these bits of a 16-bit float."""
        if dtype == dtypes.float16:
            return self.convert("bitcast", dtype).convert("fpext", dtypes.float32)
        return (self.astype(dtypes.uint32) << 16).convert("bitcast", dtypes.float32)

    def narrowed_to(self, dtype: DType) -> Value:
        """The bits of a 16-bit float, from a float32 that `rounded_to` it."""
        if dtype == dtypes.float16:
            return self.convert("fptrunc", dtype).convert("bitcast", dtypes.uint16)
        return (self.convert("bitcast", dtypes.uint32) >> 16).astype(dtypes.uint16)

    def rounded_to(self, dtype: DType) -> Value:
        """The nearest value of a 16-bit float, as a float32: the form that those take in registers."""
        if dtype == dtypes.float16:
            return self.convert("fptrunc", dtype).convert("fpext", dtypes.float32)
        bits = self.convert("bitcast", dtypes.uint32)
        nearest = self.is_nan().select(bits | 0x400000, bits + 0x7FFF + (bits >> 16 & 1))
        return (nearest & 0xFFFF0000).convert("bitcast", dtypes.float32)

    def astype(self, dtype: DType) -> Value:
        if dtypes.is_narrow(dtype):
            return self.astype(dtypes.float32).rounded_to(dtype)
        old, grows = self.dtype, dtype.itemsize > self.dtype.itemsize
        if type_of(old) == type_of(dtype):
            return Value(self.f, self.ref, dtype, self.lanes)
        if dtype.kind == "b":
            return ~self.equals(0)
        if old.kind == dtype.kind == "f":
            return self.convert("fpext" if grows else "fptrunc", dtype)
        if dtype.kind == "f":
            return self.convert("sitofp" if old.kind == "i" else "uitofp", dtype)
        if old.kind == "f":  # through a wide type, so that narrow ones wrap as NumPy's do
            wide = dtypes.int32 if dtype.itemsize < 4 or dtype == dtypes.int32 else dtypes.int64
            whole = self.convert("fptoui" if dtype == dtypes.uint64 else "fptosi", wide)
            return whole._new(f"freeze {whole}").astype(dtype)
        return self.convert(
            "sext" if grows and old.kind == "i" else "zext" if grows or old.kind == "b" else "trunc", dtype
        )


class Pointer:
    """The address of an element. Offsets and strides count elements."""

    __slots__ = ("f", "ref", "dtype", "stored")

    def __init__(self, f: Function, ref: str, dtype: DType) -> None:
        self.f, self.ref, self.dtype = f, ref, dtype
        self.stored = dtypes.uint8 if dtype.kind == "b" else dtypes.uint16 if dtypes.is_narrow(dtype) else dtype

    def __str__(self) -> str:
        return f"ptr {self.ref}"

    def __add__(self, offset: int | Value) -> Pointer:
        if type(offset) is int and not offset:
            return self
        ref = self.f.assign(f"getelementptr {type_of(self.stored)}, {self}, {self.f.index(offset)}")
        return Pointer(self.f, ref, self.dtype)

    def __getitem__(self, offset: int | Value) -> Value:
        return (self + offset).load()

    def __setitem__(self, offset: int | Value, value: Term) -> None:
        (self + offset).store(value if isinstance(value, Value) else self.f.constant(value, self.dtype))

    def load(self, lanes: int = 0, mask: Value | None = None, stride: int | Value = 1) -> Value:
        """Lanes that the mask leaves out are not touched, and read as zero."""
        if type(stride) is int and not stride:
            return self.load().splat(lanes)
        if type(stride) is int and stride == -1:
            mask = None if mask is None else mask.shuffle(mask, range(lanes)[::-1])
            backwards = (self + (1 - lanes)).load(lanes, mask)
            return backwards.shuffle(backwards, range(lanes)[::-1])
        if mask is None and type(stride) is int and stride == 2:  # the second load ends with the last element
            places = [*range(0, lanes, 2), *range(lanes + 1, 2 * lanes, 2)]
            return self.load(lanes).shuffle((self + (lanes - 1)).load(lanes), places)
        kind, size = type_of(self.stored, lanes), self.stored.itemsize
        if mask is None and type(stride) is int and stride == 1:
            ref = self.f.assign(f"load {kind}, {self}, align {size}")
        else:
            name, arguments = self._masked(("load", "gather"), lanes, mask, stride)
            ref = self.f.call(kind, name, [*arguments, f"{kind} zeroinitializer"])
        loaded = Value(self.f, ref, self.stored, lanes)
        return loaded.widened_from(self.dtype) if dtypes.is_narrow(self.dtype) else loaded.astype(self.dtype)

    def store(self, value: Value, mask: Value | None = None, stride: int | Value = 1) -> None:
        value = value.narrowed_to(self.dtype) if dtypes.is_narrow(self.dtype) else value.astype(self.stored)
        if mask is None and type(stride) is int and stride == 1:
            self.f.emit(f"store {value}, {self}, align {self.stored.itemsize}")
        else:
            name, arguments = self._masked(("store", "scatter"), value.lanes, mask, stride)
            self.f.call("void", name, [str(value), *arguments])

    def _masked(self, names: tuple[str, str], lanes: int, mask: Value | None, stride: Index) -> tuple[str, list[str]]:
        rest = [f"i32 {self.stored.itemsize}", str(self.f.constant(True, dtypes.bool, lanes) if mask is None else mask)]
        if type(stride) is int and stride == 1:
            return f"llvm.masked.{names[0]}.{_suffix(self.stored, lanes)}.p0", [str(self), *rest]
        each = self + self.f.lane_numbers(lanes, dtypes.int64) * stride
        return f"llvm.masked.{names[1]}.{_suffix(self.stored, lanes)}.v{lanes}p0", [
            f"<{lanes} x ptr> {each.ref}",
            *rest,
        ]

    def address(self) -> Value:
        return Value(self.f, self.f.assign(f"ptrtoint {self} to i64"), dtypes.int64)

    def prefetch(self, level: int = 2) -> None:
        """Into the cache of that level. Any address will do."""
        self.f.call("void", "llvm.prefetch.p0", [str(self), "i32 0", f"i32 {4 - level}", "i32 1"])


class Variable:
    """A value that changes in a loop. It ends up in a register."""

    def __init__(self, initial: Value) -> None:
        self._model = initial
        self._place = initial.f.reserve(type_of(initial.dtype, initial.lanes))
        self.value = initial

    @property
    def value(self) -> Value:
        return self._model._new(f"load {type_of(self._model.dtype, self._model.lanes)}, ptr {self._place}")

    @value.setter
    def value(self, new: Term) -> None:
        self._model.f.emit(f"store {self._model.like(new)}, ptr {self._place}")


class Function:
    """A function under construction. It takes `arity` 64-bit integers, and returns one."""

    def __init__(self, name: str, arity: int, target: Target) -> None:
        self.name, self.target = name, target
        self.parameters = [Value(self, f"%p{index}", dtypes.int64) for index in range(arity)]
        self._reserved: list[str] = []
        self._body: list[str] = []
        self.declarations: dict[str, str] = {}

    def emit(self, instruction: str) -> None:
        self._body.append(instruction)

    def assign(self, instruction: str) -> str:
        ref = f"%v{len(self._body)}"
        self.emit(f"{ref} = {instruction}")
        return ref

    def reserve(self, kind: str) -> str:
        """Memory on the stack."""
        ref = f"%s{len(self._reserved)}"
        self._reserved.append(f"{ref} = alloca {kind}")
        return ref

    def call(self, result: str, name: str, arguments: Sequence[str]) -> str:
        kinds = ", ".join(x[: x.index(">") + 1] if x[0] == "<" else x.split()[0] for x in arguments)
        self.declarations[name] = f"declare {result} @{name}({kinds})"
        instruction = f"call {result} @{name}({', '.join(arguments)})"
        if result != "void":
            return self.assign(instruction)
        self.emit(instruction)
        return ""

    def constant(self, number: float, dtype: DType, lanes: int = 0) -> Value:
        if dtypes.is_narrow(dtype):
            return self.constant(float(dtype.type(number)), dtypes.float32, lanes)
        if dtype.kind == "f":
            text = "0x" + struct.pack(">d", float(dtype.type(number))).hex()
        elif dtype.kind == "b":
            text = "true" if number else "false"
        else:
            half = 1 << (8 * dtype.itemsize - 1)
            text = str((int(number) + half) % (2 * half) - half)
        return Value(self, f"splat ({type_of(dtype)} {text})" if lanes else text, dtype, lanes)

    def index(self, number: int | Value) -> Value:
        return number if isinstance(number, Value) else self.constant(number, dtypes.int64)

    def pointer(self, address: Value, dtype: DType = dtypes.int64) -> Pointer:
        return Pointer(self, self.assign(f"inttoptr {address} to ptr"), dtype)

    def lane_numbers(self, lanes: int, dtype: DType) -> Value:
        return Value(self, f"<{', '.join(f'{type_of(dtype)} {lane}' for lane in range(lanes))}>", dtype, lanes)

    def first_lanes(self, count: int | Value, lanes: int) -> Value:
        """A mask of the first `count` lanes."""
        return self.lane_numbers(lanes, dtypes.int32) < self.index(count).at_most(lanes).astype(dtypes.int32)

    def _branch(self, condition: Value, label: str) -> None:
        self.emit(f"br {condition}, label %{label}.then, label %{label}.end\n{label}.then:")

    @contextmanager
    def when(self, condition: Value | bool) -> Iterator[None]:
        label = f"if{len(self._body)}"
        self._branch(condition if isinstance(condition, Value) else self.constant(condition, dtypes.bool), label)
        yield
        self.emit(f"br label %{label}.end\n{label}.end:")

    def repeat_while(self, condition: Callable[[], Value]) -> Iterator[None]:
        """`condition` is a function that emits the test."""
        label = f"while{len(self._body)}"
        self.emit(f"br label %{label}\n{label}:")
        self._branch(condition(), label)
        yield
        self.emit(f"br label %{label}\n{label}.end:")

    def loop(self, stop: int | Value, step: int = 1) -> Iterator[Any]:
        """As `range(0, stop, step)`."""
        if isinstance(stop, int) and stop <= step:
            yield from range(0, stop, step)
            return
        counter, label = Variable(self.index(0)), f"for{len(self._body)}"
        self._branch(self.index(stop) > 0, label)
        index = counter.value
        yield index
        counter.value = following = index._new(f"add nuw nsw {index}, {step}")
        self.emit(f"br {following < stop}, label %{label}.then, label %{label}.end\n{label}.end:")

    def vectors(self, count: int | Value, lanes: int) -> Iterator[tuple[Any, Value | None]]:
        """The start and the mask of each vector in a row of `count`. Only the last may need a mask."""
        whole = count & -lanes
        for start in self.loop(whole, lanes):
            yield start, None
        if isinstance(count, Value) or count > whole:
            with self.when(count > whole):
                yield whole, self.first_lanes(count - whole, lanes)

    def leave(self, result: int | Value = 0) -> None:
        self.emit(f"ret {self.index(result)}\nafter{len(self._body)}:")

    def text(self) -> str:
        width = 8 * self.target.vector_bytes
        attributes = f'nounwind "min-legal-vector-width"="{width}" "prefer-vector-width"="{width}"'
        head = f"define i64 @{self.name}({', '.join(map(str, self.parameters))}) {attributes} {{"
        return "\n".join([head, *self._reserved, *self._body, "ret i64 0", "}"])


def module_text(functions: Sequence[Function]) -> str:
    declarations = {name: line for function in functions for name, line in function.declarations.items()}
    defined = {function.name for function in functions}
    outside = [line for name, line in declarations.items() if name not in defined]
    return "\n".join([*(function.text() for function in functions), *outside])
