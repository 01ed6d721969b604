"""Ufuncs with CuPy's own loops, and the array's operators."""

import sys

import numpy as np

from . import simulator
from ._array import SCALARS, array, blocks_of, ndarray, prepare_index, produce, refuse_bfloat16

_COMPARISONS = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal", "eq": "equal"}
_COMPARISONS["ne"] = "not_equal"
_AT_DTYPES = {"add": "iIlLqQefd", "subtract": "iI", "maximum": "iIlLqQfd", "minimum": "iIlLqQfd"}
_AT_DTYPES |= dict.fromkeys(("bitwise_and", "bitwise_or", "bitwise_xor"), "iIlLqQ")
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 2}


class ufunc:
    def __init__(self, original, loops):
        self._original, self.types = original, loops
        self.__name__, self.nin, self.nout = original.__name__, original.nin, original.nout

    def _loop(self, inputs, dtype):
        """The first loop that holds the inputs; Python's numbers adapt unless they are of a higher kind."""
        weak = [type(each) in (int, float, complex) for each in inputs]
        dtypes = [np.dtype(getattr(each, "dtype", type(each))) for each in inputs]
        refuse_bfloat16(*dtypes)
        ranks = [[_RANKS[d.kind] for d, w in zip(dtypes, weak, strict=True) if w == side] for side in (False, True)]
        adapt = max(ranks[0], default=-1) >= max(ranks[1], default=0)
        for loop in self.types:
            ins, outs = loop.split("->")
            if dtype is not None:
                fits = all(np.dtype(code) == dtype for code in outs)
            else:
                fits = all(
                    np.can_cast(given, code) or (adapt and is_weak and np.result_type(type(each)(0), code) == code)
                    for each, given, is_weak, code in zip(inputs, dtypes, weak, ins, strict=True)
                )
            if fits:
                return ins, outs
        raise TypeError(f"Wrong type ({dtype or dtypes}) of arguments for {self.__name__}")

    def __call__(self, *args, out=None, dtype=None, casting="same_kind"):
        if not self.nin <= len(args) <= self.nin + self.nout * (out is None):
            raise TypeError(f"Wrong number of arguments for {self.__name__}")
        inputs = args[: self.nin]
        targets = out if isinstance(out, tuple) else (out,) if out is not None else args[self.nin :]
        for each in (*inputs, *targets):
            if not isinstance(each, ndarray | SCALARS):
                raise TypeError(f"Unsupported type {type(each)}")
        ins, outs = self._loop(inputs, dtype)
        hosts = [getattr(each, "_host", each) for each in inputs]

        def compute():
            if self.__name__ in _COMPARISONS.values():  # these take integers beyond the array's range
                return self._original(*hosts)
            results = self._original(*[np.array(host, code) for host, code in zip(hosts, ins, strict=True)])
            return np.asarray(results, outs) if self.nout == 1 else tuple(map(np.asarray, results, outs))

        if not targets:
            return produce(compute, [each for each in inputs if isinstance(each, ndarray)])
        written = [target._host for target in targets]
        for target, code in zip(written, outs, strict=True):
            refuse_bfloat16(target.dtype)
            if np.broadcast_shapes(target.shape, *map(np.shape, hosts)) != target.shape:
                raise ValueError("Out shape is mismatched")
            if not np.can_cast(code, target.dtype, casting):
                raise TypeError(f"Cannot cast the output of {self.__name__} from {np.dtype(code)} to {target.dtype}")

        def work():
            for target, result in zip(written, compute() if self.nout > 1 else [compute()], strict=True):
                target[...] = result

        simulator.submit(work, blocks_of([*inputs, *targets]), "array_operations")
        return targets[0] if self.nout == 1 else tuple(targets)

    def _choose(self, method, choices):
        if self.__name__ not in choices:
            raise NotImplementedError(f"`cupy_{self.__name__}.{method}` is not supported yet")
        return choices[self.__name__]

    def at(self, a, indices, b=None):
        if a.dtype.char not in self._choose("at", _AT_DTYPES):
            raise TypeError(f"cupy.{self.__name__}.at does not support {a.dtype}")
        key, arrays = prepare_index(a, indices)
        b = b if isinstance(b, ndarray) else array(b, a.dtype)
        host, source = a._host, b._host
        combine = {"maximum": np.fmax, "minimum": np.fmin}.get(self.__name__, self._original)  # atomics drop a NaN

        def work():
            values = source.astype(host.dtype)
            combine.at(host, key(), np.broadcast_to(values, host[key()].shape))

        simulator.submit(work, blocks_of([a, b, *arrays]), "array_operations")

    def reduce(self, array, axis=0, dtype=None, out=None, keepdims=False):
        return getattr(array, self._choose("reduce", {"add": "sum", "multiply": "prod"}))(axis, dtype, out, keepdims)

    def accumulate(self, array, axis=0, dtype=None, out=None):
        return getattr(array, self._choose("accumulate", {"add": "cumsum", "multiply": "cumprod"}))(axis, dtype, out)

    def reduceat(self, array, indices, axis=0, dtype=None):
        reduceat, host = self._choose("reduceat", {"add": np.add.reduceat}), array._host
        places = getattr(indices, "_host", indices)
        return produce(lambda: reduceat(host, places, axis, dtype), [array])

    def outer(self, A, B, **kwargs):
        A, B = array(A), array(B)
        return self(A.reshape(A.shape + (1,) * B.ndim), B, **kwargs)


def _array_ufunc(self, original, method, *inputs, **kwargs):
    import cupyx.scipy.special

    name = original.__name__
    function = getattr(sys.modules["cupy"], name, None) or getattr(cupyx.scipy.special, name, None)
    if function is None:
        return NotImplemented
    if "out" in kwargs:
        (kwargs["out"],) = kwargs["out"]
    if name in _COMPARISONS.values():  # a NumPy scalar on the left arrives as an array
        inputs = [each.item() if isinstance(each, np.ndarray) and not each.ndim else each for each in inputs]
    return getattr(function, method)(*inputs, **kwargs)


def _operator(name, arrange):
    def method(self, *other):
        if other and getattr(other[0], "__array_ufunc__", True) is None:
            return NotImplemented
        if name in ("equal", "not_equal") and other[0] is None:
            return sys.modules["cupy"].full(self.shape, name == "not_equal")
        return getattr(sys.modules["cupy"], name)(*arrange(self, *other))

    return method


ndarray.__array_ufunc__ = _array_ufunc
for _short, _name in {"neg": "negative", "pos": "positive", "abs": "absolute", "invert": "invert"}.items():
    setattr(ndarray, f"__{_short}__", _operator(_name, lambda a: (a,)))
for _short, _name in _COMPARISONS.items():
    setattr(ndarray, f"__{_short}__", _operator(_name, lambda a, b: (a, b)))
for _short, _name in {
    "add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide",
    "mod": "remainder", "pow": "power", "and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor",
    "lshift": "left_shift", "rshift": "right_shift", "matmul": "matmul", "divmod": "divmod",
}.items():  # fmt: skip
    setattr(ndarray, f"__{_short}__", _operator(_name, lambda a, b: (a, b)))
    setattr(ndarray, f"__r{_short}__", _operator(_name, lambda a, b: (b, a)))
    if _short not in ("matmul", "divmod"):
        setattr(ndarray, f"__i{_short}__", _operator(_name, lambda a, b: (a, b, a)))
