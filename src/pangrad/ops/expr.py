"""Expressions over single elements. They define element-wise ops, their derivatives and update rules.

An expression is evaluated with NumPy or CuPy by `evaluate`, or turned into a kernel by a back end.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.host import namespace
from pangrad.ops.arrays import held_as, special_function


class Expr:
    """An operation on other expressions, or an `input` or `constant`. Equal expressions are one object."""

    __slots__ = ("op", "args", "dtype", "value")
    op: str
    args: tuple[Expr, ...]
    dtype: DType
    value: Any

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args)) or self.value})"

    def __bool__(self) -> bool:
        raise TypeError("An expression has no value yet; choose between values with `where`.")

    def __add__(self, other: Term) -> Expr:
        return call("add", self, other)

    def __radd__(self, other: Term) -> Expr:
        return call("add", other, self)

    def __sub__(self, other: Term) -> Expr:
        return call("subtract", self, other)

    def __rsub__(self, other: Term) -> Expr:
        return call("subtract", other, self)

    def __mul__(self, other: Term) -> Expr:
        return call("multiply", self, other)

    def __rmul__(self, other: Term) -> Expr:
        return call("multiply", other, self)

    def __truediv__(self, other: Term) -> Expr:
        return call("divide", self, other)

    def __rtruediv__(self, other: Term) -> Expr:
        return call("divide", other, self)

    def __pow__(self, other: Term) -> Expr:
        return self * self if type(other) is int and other == 2 else call("pow", self, other)

    def __neg__(self) -> Expr:
        return call("negative", self)

    def __abs__(self) -> Expr:
        return call("abs", self)

    def __lt__(self, other: Term) -> Expr:
        return call("less", self, other)

    def __le__(self, other: Term) -> Expr:
        return call("less_equal", self, other)

    def __gt__(self, other: Term) -> Expr:
        return call("less", other, self)

    def __ge__(self, other: Term) -> Expr:
        return call("less_equal", other, self)

    def __and__(self, other: Term) -> Expr:
        return call("bitwise_and", self, other)

    def __or__(self, other: Term) -> Expr:
        return call("bitwise_or", self, other)

    def __xor__(self, other: Term) -> Expr:
        return call("bitwise_xor", self, other)

    def __invert__(self) -> Expr:
        return call("bitwise_invert", self)

    def __rshift__(self, other: Term) -> Expr:
        return call("bitwise_right_shift", self, other)


Term = Expr | float
_interned: dict[tuple[object, ...], Expr] = {}


def make(op: str, args: tuple[Expr, ...], dtype: DType, value: Any = None) -> Expr:
    key = (op, args, dtype, repr(value))
    expr = _interned.get(key)
    if expr is None:
        expr = Expr()
        expr.op, expr.args, expr.dtype, expr.value = op, args, dtype, value
        expr = _interned.setdefault(key, expr)
    return expr


def input_of(index: int, dtype: DType) -> Expr:
    return make("input", (), dtype, index)


def cast(x: Term, dtype: DType) -> Expr:
    if not isinstance(x, Expr):
        return make("constant", (), dtype, np.array(x).astype(dtype).item())
    return x if x.dtype == dtype else make("cast", (x,), dtype)


def call(op: str, *args: Term) -> Expr:
    """Expressions must have one dtype, which numbers take on."""
    dtype, *others = {x.dtype for x in args if isinstance(x, Expr)}
    if others:
        raise DTypeError(f"{op} got both {dtype} and {others[0]}.")
    return make(op, tuple(cast(x, dtype) for x in args), dtypes.bool if OPS[op].predicate else dtype)


def where(condition: Expr, yes: Term, no: Term) -> Expr:
    """One of `yes` and `no` must be an expression."""
    dtype = yes.dtype if isinstance(yes, Expr) else no.dtype  # type: ignore[union-attr]
    return make("where", (condition, cast(yes, dtype), cast(no, dtype)), dtype)


class ScalarOp(NamedTuple):
    """`partials(grad, result, *args)` gives each argument's gradient. A `body` stands in for a missing kernel."""

    reference: Callable[..., Any] | None
    partials: Callable[..., Sequence[Expr | None]] | None = None
    predicate: bool = False
    body: Callable[..., Expr] | None = None


OPS: dict[str, ScalarOp] = {}


def define(
    name: str, reference: Any, partials: Any = None, *, predicate: bool = False, body: Any = None
) -> Callable[..., Expr]:
    OPS[name] = ScalarOp(reference, partials, predicate, body)
    return lambda *args: call(name, *args)


def walk(roots: Iterable[Expr]) -> Sequence[Expr]:
    """Every subexpression once, arguments first."""
    return _walk(tuple(roots))


@lru_cache(maxsize=1 << 12)
def _walk(roots: tuple[Expr, ...]) -> Sequence[Expr]:
    seen: dict[Expr, None] = {}
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        expr, ready = stack.pop()
        if ready:
            seen[expr] = None
        elif expr not in seen:
            stack += [(expr, True), *((arg, False) for arg in reversed(expr.args))]
    return tuple(seen)


def inputs_of(roots: Iterable[Expr]) -> list[Expr]:
    return [expr for expr in walk(roots) if expr.op == "input"]


def substitute(roots: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    done: dict[Expr, Expr] = {}
    for expr in walk(roots):
        if expr in replacements:
            done[expr] = replacements[expr]
        else:
            done[expr] = make(expr.op, tuple(done[arg] for arg in expr.args), expr.dtype, expr.value)
    return [done[root] for root in roots]


def expand(roots: Sequence[Expr]) -> list[Expr]:
    """Replace each op that has a body with that body."""
    done: dict[Expr, Expr] = {}
    for expr in walk(roots):
        args = tuple(done[arg] for arg in expr.args)
        body = OPS[expr.op].body if expr.op in OPS else None
        done[expr] = expand([body(*args)])[0] if body else make(expr.op, args, expr.dtype, expr.value)
    return [done[root] for root in roots]


def gradients(root: Expr, grad: Expr) -> dict[Expr, Expr]:
    """By reverse accumulation, the gradient of each subexpression that has one; of a complex one, its conjugate."""
    grads = {root: grad}
    for expr in reversed(walk([root])):
        if expr not in grads or not expr.args:
            continue
        flowing = grads[expr]
        partials: Sequence[Expr | None]
        if expr.op == "cast":
            partials = (cast(flowing, expr.args[0].dtype),)
        elif expr.op == "where":
            partials = (None, where(expr.args[0], flowing, 0), where(expr.args[0], 0, flowing))
        elif rule := OPS[expr.op].partials:
            partials = rule(flowing, expr, *expr.args)
        else:
            continue
        for arg, partial in zip(expr.args, partials, strict=True):
            if partial is not None and dtypes.is_inexact(arg.dtype):
                grads[arg] = grads[arg] + partial if arg in grads else partial
    return grads


def evaluate(roots: Sequence[Expr], inputs: Sequence[Any], xp: ModuleType = np) -> list[Any]:
    """The values of expanded expressions, as arrays of `xp`."""
    values: dict[Expr, Any] = {}
    for expr in walk(roots):
        args = [values[arg] for arg in expr.args]
        if expr.op in ("input", "constant"):
            value = inputs[expr.value] if expr.op == "input" else expr.value
        elif expr.op == "cast":
            value = args[0].real if dtypes.BOOLEAN < dtypes.KINDS[expr.dtype] < dtypes.COMPLEX else args[0]
        else:
            value = (xp.where if expr.op == "where" else OPS[expr.op].reference)(*args)  # type: ignore[misc]
        values[expr] = np.asarray(value).astype(expr.dtype, copy=False) if xp is np else _on_gpu(xp, value, expr.dtype)
    return [values[root] for root in roots]


def _on_gpu(xp: ModuleType, value: Any, dtype: DType) -> np.ndarray:
    if namespace(value) is np:
        value = np.asarray(value).astype(dtype)
    return xp.asarray(value.astype(held_as(dtype, xp), copy=False))


def _share(grad: Expr, wins: Expr, ties: Expr) -> Expr:
    return where(ties, grad * 0.5, where(wins, grad, 0))


def _pow_partials(g: Expr, y: Expr, a: Expr, b: Expr) -> tuple[Expr, Expr]:
    to_base = where(equal(b, 0), 0, g * b * a ** (b - 1))
    return to_base, where(equal(a, 0) & (b >= 0), 0, g * y * log(a))


def _atan2_partials(g: Expr, y: Expr, a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """Zero at the origin, so that padding which is masked later does no harm."""
    squares = a * a + b * b
    origin = equal(squares, 0)
    scaled = where(origin, 0, g / where(origin, 1, squares))
    return scaled * b, -scaled * a


def _sign(x: Expr) -> Expr:
    if x.dtype.kind == "c":
        return where(equal(x, 0), 0, x / abs(x))
    return where(isnan(x), x, cast(x > 0, x.dtype) - cast(x < 0, x.dtype))


def _sign_partials(g: Expr, y: Expr, x: Expr) -> tuple[Expr | None]:
    """Only a complex number's sign, its direction, changes smoothly."""
    return (where(equal(x, 0), 0, _turned(-_real(_turned(g * y))) / x) if x.dtype.kind == "c" else None,)


def _conjugate(x: Expr) -> Expr:
    return conj(x) if x.dtype.kind == "c" else x


def _real(x: Expr) -> Expr:
    """The real part, in the same type."""
    return cast(cast(x, np.finfo(x.dtype).dtype), x.dtype) if x.dtype.kind == "c" else x


def _turned(x: Expr) -> Expr:
    return x * make("constant", (), x.dtype, 1j)


def _join(real: np.ndarray, imag: np.ndarray) -> np.ndarray:
    """A sum with `1j * imag` would turn an infinite part into NaN."""
    joined = namespace(real).empty(np.broadcast_shapes(real.shape, imag.shape), real.dtype)
    joined.real, joined.imag = real.real, imag.real
    return joined


def _nonzero_divisor(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if b.dtype.kind in "iub" and not b.all():
            raise ZeroDivisionError("Integer division by zero.")
        return function(a, b)

    return checked


def _integer_safe_pow(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if b.dtype.kind != "i":
        return np.power(a, b)
    return np.where((b < 0) & (abs(a) != 1), 0, np.power(a, abs(b)))  # 1/a**n, truncated


def _expm1(x: np.ndarray) -> np.ndarray:
    """NumPy's gives NaNs for complex values that aren't finite."""
    return np.where(np.isfinite(x), np.expm1(x), np.exp(x) - 1) if x.dtype.kind == "c" else np.expm1(x)


def _fmod(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if namespace(a) is np or a.dtype.kind == "f":
        return np.fmod(a, b)
    floored = np.remainder(a, b)  # CuPy's fmod takes integers through float64
    return np.where((floored != 0) & ((a < 0) != (b < 0)), floored - b, floored)


_erf_of_each = np.frompyfunc(math.erf, 1, 1)


def _erf(x: np.ndarray) -> np.ndarray:
    xp = namespace(x)
    return _erf_of_each(x) if xp is np else special_function("erf", xp)(x)


def _on_integers(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: function(x) if x.dtype.kind in "fc" else x


define("add", np.add, lambda g, y, a, b: (g, g))
define("subtract", np.subtract, lambda g, y, a, b: (g, -g))
define("multiply", np.multiply, lambda g, y, a, b: (g * b, g * a))
define("divide", np.divide, lambda g, y, a, b: (g / b, -g * (a / b) / b))
define("pow", _integer_safe_pow, _pow_partials)
define("negative", np.negative, lambda g, y, x: (-g,))
define("abs", np.abs, lambda g, y, x: (_real(g) * _conjugate(sign(x)),))
define("less", np.less, predicate=True)
define("less_equal", np.less_equal, predicate=True)
define("bitwise_and", np.bitwise_and)
define("bitwise_or", np.bitwise_or)
define("bitwise_xor", np.bitwise_xor)
define("bitwise_invert", np.invert)
define("bitwise_left_shift", np.left_shift)
define("bitwise_right_shift", np.right_shift)
equal = define("equal", np.equal, predicate=True)
signbit = define("signbit", np.signbit, predicate=True)
maximum = define(
    "maximum", np.maximum, lambda g, y, a, b: (_share(g, ~(a < b), equal(a, b)), _share(g, ~(b < a), equal(a, b)))
)
minimum = define(
    "minimum", np.minimum, lambda g, y, a, b: (_share(g, ~(a > b), equal(a, b)), _share(g, ~(b > a), equal(a, b)))
)
floor_divide = define("floor_divide", _nonzero_divisor(np.floor_divide))
remainder = define("remainder", _nonzero_divisor(np.remainder), lambda g, y, a, b: (g, -g * floor_divide(a, b)))
fmod = define("fmod", _nonzero_divisor(_fmod), lambda g, y, a, b: (g, -g * trunc(a / b)))
copysign = define("copysign", np.copysign, lambda g, y, a, b: (g * sign(a) * sign(y), None))
nextafter = define("nextafter", np.nextafter, lambda g, y, a, b: (where(equal(a, b), 0, g), None))
floor = define("floor", _on_integers(np.floor))
ceil = define("ceil", _on_integers(np.ceil))
trunc: Callable[..., Expr] = define("trunc", _on_integers(np.trunc))
rint = define("rint", _on_integers(np.rint))
sqrt = define("sqrt", np.sqrt, lambda g, y, x: (g / (2 * y),))
exp = define("exp", np.exp, lambda g, y, x: (g * y,))
expm1 = define("expm1", _expm1, lambda g, y, x: (g * exp(x),))
log = define("log", np.log, lambda g, y, x: (g / x,))
log1p = define("log1p", np.log1p, lambda g, y, x: (g / (1 + x),))
log2 = define("log2", np.log2, lambda g, y, x: (g / (x * math.log(2)),))
log10 = define("log10", np.log10, lambda g, y, x: (g / (x * math.log(10)),))
sin = define("sin", np.sin, lambda g, y, x: (g * cos(x),))
cos: Callable[..., Expr] = define("cos", np.cos, lambda g, y, x: (-g * sin(x),))
tan = define("tan", np.tan, lambda g, y, x: (g * (1 + y * y),))
asin = define("asin", np.arcsin, lambda g, y, x: (g / sqrt(1 - x * x),))
acos = define("acos", np.arccos, lambda g, y, x: (-g / sqrt(1 - x * x),))
atan = define("atan", np.arctan, lambda g, y, x: (g / (1 + x * x),))
atan2 = define("atan2", np.arctan2, _atan2_partials)
hypot = define("hypot", np.hypot, lambda g, y, a, b: (g * a / y, g * b / y))
sinh = define("sinh", np.sinh, lambda g, y, x: (g * cosh(x),))
cosh: Callable[..., Expr] = define("cosh", np.cosh, lambda g, y, x: (g * sinh(x),))
tanh = define("tanh", np.tanh, lambda g, y, x: (g * (1 - y * y),))
asinh = define("asinh", np.arcsinh, lambda g, y, x: (g / sqrt(x * x + 1),))
acosh = define("acosh", np.arccosh, lambda g, y, x: (g / (sinh(y) if x.dtype.kind == "c" else sqrt(x * x - 1)),))
atanh = define("atanh", np.arctanh, lambda g, y, x: (g / (1 - x * x),))
erf = define("erf", _erf, lambda g, y, x: (g * exp(-x * x) * (2 / math.sqrt(math.pi)),))
conj: Callable[..., Expr] = define("conj", np.conj, lambda g, y, x: (_conjugate(g),))
imag = define("imag", np.imag, lambda g, y, x: (_turned(-_real(g)) if x.dtype.kind == "c" else None,))
join = define("join", _join, lambda g, y, a, b: (_real(g), _real(_turned(g))))

# These have bodies, but derivatives of their own: the body's would be slower, or wrong at a kink or an overflow.
sign: Callable[..., Expr] = define("sign", None, _sign_partials, body=_sign)
relu = define("relu", None, lambda g, y, x: (where(y <= 0, 0, g),), body=lambda x: where(x <= 0, 0, x))
sigmoid = define("sigmoid", None, lambda g, y, x: (g * y * (1 - y),), body=lambda x: 1 / (1 + exp(-x)))
softplus = define("softplus", None, lambda g, y, x: (g * sigmoid(x),), body=lambda x: relu(x) + log1p(exp(-abs(x))))
logaddexp = define(
    "logaddexp",
    None,
    lambda g, y, a, b: (g * sigmoid(a - b), g * sigmoid(b - a)),
    body=lambda a, b: where(equal(a, b), a + math.log(2), maximum(a, b) + log1p(exp(-abs(a - b)))),
)
constant = define("stop_gradient", None, body=lambda x: x)


def isnan(x: Expr) -> Expr:
    return ~equal(x, x)


def flushed(x: Expr) -> Expr:
    """Zero in place of a denormal number. State that decays into that range slows a processor fifty-fold."""
    return where(abs(x) < float(np.finfo(x.dtype).tiny), 0, x)
