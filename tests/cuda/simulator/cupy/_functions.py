"""The functions and methods in interface.txt: NumPy's, behind CuPy's parameters and rules for operands."""

import collections
import functools
import sys
import types
from pathlib import Path

import numpy as np

from . import simulator
from ._array import SCALARS, blocks_of, ndarray, produce, refuse_bfloat16
from ._ufuncs import ufunc
from .cuda.memory import alloc

INTERFACE = collections.defaultdict(dict)
for _line in Path(__file__).with_name("interface.txt").read_text().splitlines()[1:]:
    _space, _name, _kind, *_details = _line.split()
    INTERFACE[_space][_name] = _kind, _details


def _names(text):
    return frozenset(text.split())


LEFT_OUT = _names(
    "apply_along_axis apply_over_axes array2string array_repr array_str broadcast c_ r_ mgrid ogrid flatiter poly1d "
    "vectorize piecewise load loadtxt genfromtxt save savetxt savez savez_compressed fromfile fromfunction dump dumps "
    "tofile flat show_config"
)
NO_DEVICE_WORK = _names(
    "base_repr binary_repr broadcast_shapes can_cast common_type iscomplexobj isdtype isfortran isrealobj isscalar "
    "issubdtype iterable may_share_memory shares_memory min_scalar_type ndim promote_types result_type shape size "
    "get_printoptions set_printoptions printoptions format_float_positional format_float_scientific"
)
CREATORS = _names(
    "arange bartlett blackman diag_indices empty eye fftfreq rfftfreq full hamming hanning identity indices kaiser "
    "linspace logspace ones tri tril_indices triu_indices zeros einsum polygamma"
)
MOVERS = _names(  # these do no arithmetic
    "ascontiguousarray asfortranarray as_strided astype atleast_1d atleast_2d broadcast_arrays broadcast_to "
    "concatenate copy copyto diagonal empty empty_like expand_dims flatten flip moveaxis ravel reshape "
    "sliding_window_view split squeeze stack swapaxes take transpose view zeros zeros_like"
)
IN_PLACE = _names("copyto fill fill_diagonal place put put_along_axis putmask")
WAITING = _names(  # these read a size or a check back from the device
    "argwhere bincount choose compress delete extract flatnonzero histogram histogram2d histogramdd intersect1d "
    "nonzero place ravel_multi_index setdiff1d setxor1d trim_zeros union1d unique unique_all unique_counts "
    "unique_inverse unique_values unravel_index"
)
KEEP_LAYOUT = _names("asfortranarray astype copy empty empty_like full full_like ones ones_like zeros zeros_like")
HOST_PARAMETERS = _names("shape newshape axis axes k n N M num reps kth strides decimals minlength pad_width step")
ARRAY_PARAMETERS = _names("b x y x2 v weights a_min a_max min max src out *args *arys *xi")
NOT_IMPLEMENTED = {"astype": _names("casting subok"), "einsum": _names("casting order out")}


def _take(a, indices, axis=None, out=None):
    return np.take(a, np.asarray(indices).astype(np.int64), axis, out, mode="wrap")


def _along_axis(function):
    def wrapping(a, indices, *rest, **named):
        axis = named["axis"] if "axis" in named else rest[-1]
        return function(a, indices.astype(np.int64) % max(a.size if axis is None else a.shape[axis], 1), *rest, **named)

    return wrapping


def _stable(function):
    def sorting(a, axis=-1, kind=None):
        if kind not in (None, "stable"):
            raise ValueError("kind can only be None or 'stable'")
        return function(a, axis, kind="stable")

    return sorting


def _unchecked(function):
    """cuSOLVER's status is read only under `errstate(linalg="raise")`; otherwise a failure leaves rubbish."""

    def solving(a, *others):
        if others and others[0].ndim > 1 and a.shape[:-1] != others[0].shape[:-1]:
            raise ValueError("solve doesn't broadcast stacks of matrices")
        if simulator.current.linalg == "raise":
            simulator.read_back(4)
        try:
            return function(a, *others)
        except np.linalg.LinAlgError:
            if simulator.current.linalg == "raise" or a.ndim < 2 or a.shape[-1] != a.shape[-2]:
                raise
        a, failed = a.copy(), np.zeros(a.shape[:-2], bool)
        for index in np.ndindex(failed.shape):
            try:
                (np.linalg.inv if others else function)(a[index])
            except np.linalg.LinAlgError:
                a[index], failed[index] = np.eye(a.shape[-1]), True
        result = function(a, *others)
        result[failed] = 7 if function is np.linalg.cholesky else np.nan  # a failed factor is finite
        return result

    return solving


DIFFERENT = {
    "take": _take,
    "take_along_axis": _along_axis(np.take_along_axis),
    "put_along_axis": _along_axis(np.put_along_axis),
    "put": lambda a, ind, v, mode="wrap": np.put(a, ind, v, mode),
    "sort": _stable(np.sort),
    "argsort": _stable(np.argsort),
    **{name: _unchecked(getattr(np.linalg, name)) for name in ("inv", "solve", "cholesky")},
}


def _bind(name, parameters, args, kwargs):
    """(parameter, value) for each argument that CuPy would take."""
    named = [each for each in parameters if each[0] != "*"]
    star = next((place for place, each in enumerate(parameters) if each[0] == "*"), len(parameters))
    rest = [each for each in parameters if each[0] == "*" and each[1:2] not in ("", "*")]
    if len(args) > star and not rest:
        raise TypeError(f"{name}() takes at most {star} positional arguments")
    for keyword in kwargs:
        if keyword not in named and not parameters[-1].startswith("**"):
            raise TypeError(f"{name}() got an unexpected keyword argument {keyword!r}")
    return [*zip(parameters[:star] + rest * len(args), args, strict=False), *kwargs.items()]


def _check_operands(name, bound):
    for place, (parameter, value) in enumerate(bound):
        items = value if isinstance(value, list | tuple) else [value]
        if place == 0 and name not in CREATORS:
            several = parameter in ("tup", "multi_index", "condlist")
            wrong = not all(isinstance(each, ndarray) for each in (items if several else [value]))
        elif parameter in HOST_PARAMETERS and name != "polygamma":
            wrong = any(isinstance(each, ndarray) for each in items)
        elif parameter in ARRAY_PARAMETERS or (parameter == "indices" and name != "take"):
            wrong = not isinstance(value, ndarray | SCALARS | None)
        else:
            wrong = name != "take" and any(isinstance(each, np.ndarray) for each in items)
        if wrong or parameter in NOT_IMPLEMENTED.get(name, ()):
            raise TypeError(f"Unsupported type {type(value)} for `{parameter}` of {name}()")


def _unwrap(value, found):
    if isinstance(value, ndarray):
        found.append(value)
        return value._host
    return type(value)(_unwrap(each, found) for each in value) if type(value) in (list, tuple) else value


def _function(space, name, original, parameters):
    # CuPy promises no layout for these, so they get the one that is least expected.
    unusual = (space in ("linalg", "fft") and name != "matmul") or name == "einsum"
    order = "K" if name in KEEP_LAYOUT else "F" if unusual else "C"
    in_place = name in IN_PLACE or (space == "ndarray" and name in ("sort", "partition"))
    original = original if (space, name) == ("ndarray", "sort") else DIFFERENT.get(name, original)

    def function(*args, **kwargs):
        bound, operands = _bind(name, parameters, args, kwargs), []
        args, kwargs = _unwrap(args, operands), {key: _unwrap(value, operands) for key, value in kwargs.items()}
        compute, given = functools.partial(original, *args, **kwargs), dict(bound)
        if name in NO_DEVICE_WORK:
            return compute()
        _check_operands(name, bound)
        dtypes = {each.dtype for each in operands}
        if given.get("dtype") is not None and name != "view":
            dtypes.add(np.dtype(given["dtype"]))
        if name not in MOVERS or (len(dtypes) > 1 and name != "take" and not name.endswith("_like")):
            refuse_bfloat16(*dtypes)
        if name in WAITING or isinstance(given.get("repeats"), ndarray) or (name, len(bound)) == ("where", 1):
            simulator.read_back(8)
        if name == "take" and not isinstance(given["indices"], ndarray | SCALARS):
            simulator.count_copy("to_device", 8 * np.size(given["indices"]))
        if name in ("sort", "partition") and in_place and not args[0].flags.c_contiguous:
            raise NotImplementedError("Sorting non-contiguous array is not supported.")
        if name in ("empty", "empty_like"):
            if name == "empty" and type(args[0]) is int and args[0] > simulator.memory_limit:
                alloc(args[0])  # raises, as NumPy would with another error
            model = compute()
            return ndarray(model.shape, model.dtype, strides=model.strides if model.size else None)
        if in_place or given.get("out") is not None:
            simulator.submit(compute, blocks_of(operands), "array_operations")
            return given.get("out")
        return produce(compute, operands, order)

    function.__name__ = name
    return function


def publish(space, path, original):
    """Fill the module at `path`, made if need be, with the names of `space` that it doesn't define itself."""
    module = sys.modules.setdefault(path, types.ModuleType(path))
    parent, _, child = path.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
    for name, (kind, details) in INTERFACE[space].items():
        if name in LEFT_OUT or hasattr(module, name) or not hasattr(original, name):
            continue
        value = getattr(original, name)
        if kind == "ufunc" and isinstance(value, np.ufunc):
            value = ufunc(value, details)
        elif kind == "ufunc":
            value = _function(space, name, value, ["*args"])
        elif kind == "function":
            value = _function(space, name, value, details)
        setattr(module, name, value)


def _array_function(self, function, kinds, args, kwargs):
    module = sys.modules.get(".".join(["cupy", *function.__module__.split(".")[1:]]))
    if not hasattr(module, function.__name__) or not all(issubclass(kind, ndarray | np.ndarray) for kind in kinds):
        return NotImplemented
    return getattr(module, function.__name__)(*args, **kwargs)


ndarray.__array_function__ = _array_function
for _name, (_kind, _details) in INTERFACE["ndarray"].items():
    if _kind == "function" and _name not in LEFT_OUT and not hasattr(ndarray, _name):
        setattr(ndarray, _name, _function("ndarray", _name, getattr(np.ndarray, _name), ["self", *_details]))
