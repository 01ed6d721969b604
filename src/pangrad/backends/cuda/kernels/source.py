"""Writing a kernel. Sizes and most strides are passed, not compiled in, so a new shape seldom needs a new kernel.

A kernel finds its operands through a table in the GPU's memory, which is uploaded before each run of a program. So a
launch's own parameters never change, and a captured graph serves whatever tensors it is run on.
"""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pangrad.backends.cuda.kernels import elements
from pangrad.backends.cuda.stages import Launch, Operand, output
from pangrad.backends.views import View

THREADS = 256
_MOST_BLOCKS = 1 << 13

# The table's words: the number of the stage whose check failed, the value at fault, and addresses or numbers.
FAILED, CULPRIT, ARENA, FIRST_ARGUMENT = range(4)


def blocks_for(count: int) -> int:
    return min(-(-count // THREADS), _MOST_BLOCKS)


class Source:
    """A kernel's body. Methods that emit a value return the name of its variable."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._head: list[str] = []
        self._operands: list[Operand] = []
        self._numbers: list[int] = []
        self._depth = 1

    def line(self, text: str) -> None:
        self._lines.append("    " * self._depth + text)

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.line(f"{opening} {{")
        self._depth += 1
        yield
        self._depth -= 1
        self.line("}")

    def let(self, value: str, kind: str = "const i64") -> str:
        name = f"v{len(self._lines)}"
        self.line(f"{kind} {name} = {value};")
        return name

    def number(self, value: int) -> str:
        self._numbers.append((value + 2**63) % 2**64 - 2**63)
        return f"NUMBER({len(self._numbers) - 1})"

    def _pointer(self, operand: Operand) -> str:
        place, kind = len(self._operands), elements.stored_type(operand.view.dtype)
        self._operands.append(operand)
        self._head.append(f"    {kind}* const p{place} = ({kind}*)OPERAND({place});")
        return f"p{place}"

    def offset(self, strides: Sequence[int], at: Sequence[str]) -> str:
        """Only what shapes the code is compiled in: strides of 0 and 1."""
        terms = [i if s == 1 else f"{i} * {self.number(s)}" for s, i in zip(strides, at, strict=True) if s]
        return " + ".join(terms) or "0"

    def load(self, view: View, at: Sequence[str]) -> str:
        if view.buffer is None:
            value = f"{self.number(view.offset // view.dtype.itemsize)} + {self.offset(view.strides, at)}"
        elif view.buffer.number:
            self._operands.append(Operand(view))
            value = f"OPERAND({len(self._operands) - 1})"
            value = f"__longlong_as_double({value})" if view.buffer.number is float else value
        else:
            value = elements.loaded(f"{self._pointer(Operand(view))}[{self.offset(view.strides, at)}]", view.dtype)
        return self.let(value, f"const {elements.value_type(view.dtype)}")

    def store(self, view: View, at: Sequence[str], value: str) -> None:
        place = f"{self._pointer(output(view))}[{self.offset(view.strides, at)}]"
        self.line(f"{place} = {elements.stored(value, view.dtype)};")

    def coordinates(self, index: str, shape: Sequence[int]) -> list[str]:
        """Those of the element at `index`, in row-major order."""
        found = []
        for size in reversed(shape[1:]):
            divisor = self.number(size)
            outer = self.let(f"quotient({index}, {divisor}, {self.number(-(-(2**64) // size))})")
            found.append(self.let(f"{index} - {outer} * {divisor}"))
            index = outer
        return [index, *reversed(found)] if shape else []

    @contextmanager
    def each_point(self, shape: Sequence[int]) -> Iterator[list[str]]:
        """The block runs once for each element, on a grid of any width."""
        first, step = f"blockIdx.x * {THREADS}LL + threadIdx.x", f"gridDim.x * {THREADS}LL"
        with self.block(f"for (i64 point = {first}; point < {self.number(math.prod(shape))}; point += {step})"):
            yield self.coordinates("point", shape)

    def launch(self, grid: tuple[int, int], **fields: Any) -> Launch:
        return Launch("\n".join([*self._head, *self._lines]), self._operands, self._numbers, grid, **fields)


def words_of(launch: Launch) -> int:
    """Each operand is a place in the table and an offset to add to what that holds."""
    return 2 * len(launch.operands) + len(launch.numbers)


def definition(launch: Launch, rows: int) -> tuple[str, str]:
    """The name and the text of a kernel that does up to `rows` such launches at once, one to a layer of its grid."""
    row, first_number = "blockIdx.z" if rows > 1 else "0", 2 * len(launch.operands)
    name = "kernel_" + hashlib.sha256(f"{rows} {first_number} {launch.body}".encode()).hexdigest()[:24]
    text = f"""
struct Arguments_{name} {{ i64* table; i64 stage; i64 words[{rows}][{words_of(launch)}]; }};
#define OPERAND(i) (arguments.table[arguments.words[{row}][2 * (i)]] + arguments.words[{row}][2 * (i) + 1])
#define NUMBER(i) arguments.words[{row}][{first_number} + (i)]
extern "C" __global__ void {name}(const Arguments_{name} arguments) {{
    if (arguments.table[{FAILED}]) return;
{launch.body}
}}
#undef OPERAND
#undef NUMBER
"""
    return name, text
