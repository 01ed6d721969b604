"""Assertions about tensors, arrays and nests of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from absl.testing import absltest
from google.protobuf import text_format

from pangrad.dialects.tensorflow import errors, nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Message, Nested, TensorLike
from pangrad.dialects.tensorflow._framework.context import executing_eagerly
from pangrad.dialects.tensorflow._framework.placement import parsed
from pangrad.dialects.tensorflow._framework.tensor import Operators

_MOST_SHOWN = 10


def _is_ragged(x: object) -> bool:
    return hasattr(x, "row_splits")


def _comparable(array: np.ndarray) -> np.ndarray:
    if array.dtype == dtypes.bfloat16.numpy:
        return array.astype(np.float32)
    if array.dtype.kind in "OSU":  # text equals its bytes
        return np.asarray(np.frompyfunc(lambda x: x.encode() if isinstance(x, str) else x, 1, 1)(array), object)
    return array


def _faults(wrong: np.ndarray, *arrays: np.ndarray) -> str:
    places = [tuple(place.tolist()) for place in np.argwhere(wrong)]
    lines = [f"  at {list(place)}: " + " and ".join(str(x[place]) for x in arrays) for place in places[:_MOST_SHOWN]]
    return "\n".join([f"{len(places)} of {np.size(wrong)} elements:", *lines])


class Assertions(absltest.TestCase):
    def evaluate(self, tensors: Nested) -> Nested:
        raise NotImplementedError

    def _evaluated(self, *values: Nested) -> list[Nested]:
        """All in one run, so that they see the same random draws."""
        leaves = nest.flatten(values)
        tensors = {place: x for place, x in enumerate(leaves) if isinstance(x, Operators | nest.Composite)}
        found = self.evaluate(tensors) if tensors else {}
        return list(nest.pack_sequence_as(values, [found.get(place, x) for place, x in enumerate(leaves)]))

    def _array(self, x: Nested) -> np.ndarray:
        (x,) = self._evaluated(x)
        if hasattr(x, "as_list"):
            x = x.as_list()
        try:
            return _comparable(np.asarray(x))
        except ValueError:
            return np.array(x, object)

    def _require(self, holds: np.ndarray | bool, what: str, *arrays: np.ndarray, msg: str | None = None) -> None:
        if not np.all(holds):
            self.fail(f"{what} in {_faults(~np.asarray(holds), *np.broadcast_arrays(*arrays))}\n{msg or ''}")

    def _same_shape(self, a: Nested, b: Nested, where: str, msg: str | None) -> tuple[np.ndarray, np.ndarray]:
        a, b = self._array(a), self._array(b)
        self.assertEqual(a.shape, b.shape, f"Shape mismatch{where}: expected {a.shape}, got {b.shape}. {msg or ''}")
        return a, b

    def _pairs(self, a: Nested, b: Nested, path: str, msg: str | None) -> Iterator[tuple[str, Nested, Nested]]:
        """The matching arrays of two nests, with the place of each."""
        a, b = (x.to_list() if _is_ragged(x) else x._asdict() if hasattr(x, "_asdict") else x for x in (a, b))
        if isinstance(a, Mapping) != isinstance(b, Mapping):
            raise ValueError(f"Can't compare a dictionary to something else{path and ' at '}{path}: {a} and {b}.")
        if isinstance(a, Mapping):
            self.assertCountEqual(a, b, f"The keys differ{path and ' at '}{path}. {msg or ''}")
            for key in a:
                yield from self._pairs(a[key], b[key], f"{path}[{key!r}]", msg)
        elif any(isinstance(x, list | tuple) and self._is_uneven(x) for x in (a, b)):
            self.assertEqual(len(a), len(b), f"The lengths differ{path and ' at '}{path}. {msg or ''}")
            for place, (first, second) in enumerate(zip(a, b, strict=True)):
                yield from self._pairs(first, second, f"{path}[{place}]", msg)
        else:
            yield path and f" at {path}", a, b

    def _is_uneven(self, items: Sequence[object]) -> bool:
        try:
            array = np.asarray(items)
        except ValueError:
            return True
        return array.dtype == object and any(nest.is_nested(x) or _is_ragged(x) for x in array.flat)

    def assertAllClose(
        self, a: Nested, b: Nested, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None
    ) -> None:
        a, b = self._evaluated(a, b)
        for where, first, second in self._pairs(a, b, "", msg):
            first, second = self._same_shape(first, second, where, msg)
            textual = object in (first.dtype, second.dtype)
            close = first == second if textual else np.isclose(first, second, rtol, atol, equal_nan=True)
            self._require(close, f"Not equal to tolerance rtol={rtol}, atol={atol}{where},", first, second, msg=msg)

    def assertAllCloseAccordingToType(
        self, a: Nested, b: Nested, rtol: float = 1e-6, atol: float = 1e-6, float_rtol: float = 1e-6,
        float_atol: float = 1e-6, half_rtol: float = 1e-3, half_atol: float = 1e-3, bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2, msg: str | None = None,
    ) -> None:  # fmt: skip
        a, b = self._evaluated(a, b)
        single, half, brain = (float_rtol, float_atol), (half_rtol, half_atol), (bfloat16_rtol, bfloat16_atol)
        wider = {"float32": single, "complex64": single, "float16": half, "bfloat16": brain}
        for x in (a, b):
            relative, absolute = wider.get(np.asarray(x).dtype.name, (0, 0))
            rtol, atol = max(rtol, relative), max(atol, absolute)
        self.assertAllClose(a, b, rtol, atol, msg)

    def assertAllEqual(self, a: Nested, b: Nested, msg: str | None = None) -> None:
        a, b = self._evaluated(a, b)
        for where, first, second in self._pairs(a, b, "", msg):
            first, second = self._same_shape(first, second, where, msg)
            same = (first == second) | ((first != first) & (second != second))
            self._require(same, f"Arrays are not equal{where},", first, second, msg=msg)

    def _refute(self, assertion: Callable[[], None], text: str) -> None:
        try:
            assertion()
        except AssertionError:
            return
        self.fail(text)

    def assertNotAllClose(
        self, a: Nested, b: Nested, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None
    ) -> None:
        self._refute(
            lambda: self.assertAllClose(a, b, rtol, atol), f"The two values are close at all elements. {msg or ''}"
        )

    def assertNotAllEqual(self, a: Nested, b: Nested, msg: str | None = None) -> None:
        self._refute(lambda: self.assertAllEqual(a, b), f"The two values are equal at all elements. {msg or ''}")

    def assertDictEqual(self, a: Mapping[Any, Any], b: Mapping[Any, Any], msg: str | None = None) -> None:
        if not any(isinstance(x, Operators | nest.Composite | np.ndarray) for x in (*a.values(), *b.values())):
            return super().assertDictEqual(a, b, msg)
        return self.assertAllEqual(a, b, msg)

    def _compare(self, a: TensorLike, relation: np.ufunc, bound: TensorLike) -> None:
        a, bound = map(self._array, self._evaluated(a, bound))
        self._require(relation(a, bound), f"The relation `{relation.__name__}` fails", a, bound)

    def assertAllGreater(self, a: TensorLike, comparison_target: TensorLike) -> None:
        self._compare(a, np.greater, comparison_target)

    def assertAllGreaterEqual(self, a: TensorLike, comparison_target: TensorLike) -> None:
        self._compare(a, np.greater_equal, comparison_target)

    def assertAllLess(self, a: TensorLike, comparison_target: TensorLike) -> None:
        self._compare(a, np.less, comparison_target)

    def assertAllLessEqual(self, a: TensorLike, comparison_target: TensorLike) -> None:
        self._compare(a, np.less_equal, comparison_target)

    def assertAllInRange(
        self, target: TensorLike, lower_bound: float, upper_bound: float, open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:  # fmt: skip
        x = self._array(target)
        if x.dtype.kind not in "iuf":
            self.fail(f"The value has no ordered numeric type, but {x.dtype}.")
        above = x > lower_bound if open_lower_bound else x >= lower_bound
        below = x < upper_bound if open_upper_bound else x <= upper_bound
        interval = f"{'[('[open_lower_bound]}{lower_bound}, {upper_bound}{'])'[open_upper_bound]}"
        self._require(above & below, f"Values are outside the range {interval}", x)

    def assertAllInSet(self, target: TensorLike, expected_set: Collection[object]) -> None:
        x = self._array(target)
        self._require(np.isin(x, self._array(list(expected_set))), f"Values are not in the set {expected_set}", x)

    def assertNear(self, f1: float, f2: float, err: float, msg: str | None = None) -> None:
        self.assertTrue(f1 == f2 or abs(f1 - f2) <= err, f"{f1} != {f2} +/- {err} {msg or ''}")

    def assertArrayNear(
        self, farray1: Collection[float], farray2: Collection[float], err: float, msg: str | None = None
    ) -> None:
        self.assertEqual(len(farray1), len(farray2), msg)
        for first, second in zip(farray1, farray2, strict=True):
            self.assertNear(float(first), float(second), err, msg)

    def assertNDArrayNear(self, ndarray1: TensorLike, ndarray2: TensorLike, err: float, msg: str | None = None) -> None:
        self.assertLess(np.linalg.norm(self._array(ndarray1) - self._array(ndarray2)), err, msg)

    def assertDTypeEqual(self, target: TensorLike, expected_dtype: DTypeLike) -> None:
        self.assertEqual(dtypes.as_dtype(np.asarray(*self._evaluated(target)).dtype), dtypes.as_dtype(expected_dtype))

    def assertShapeEqual(self, input_a: Any, input_b: Any, msg: str | None = None) -> None:
        for x in (input_a, input_b):
            if not isinstance(x, np.ndarray | np.generic | Operators):
                raise TypeError(f"Shapes are compared between arrays and tensors, not a {type(x).__name__}.")
        self.assertEqual(list(input_a.shape), list(input_b.shape), msg)

    def assertDeviceEqual(self, device1: str, device2: str, msg: str | None = None) -> None:
        self.assertEqual(parsed(device1), parsed(device2), msg)

    def assertStartsWith(self, actual: str, expected_start: str, msg: str | None = None) -> None:
        self.assertTrue(actual.startswith(expected_start), msg or f"{actual!r} does not start with {expected_start!r}")

    def assertProtoEquals(
        self, expected_message_maybe_ascii: Message | str, message: Message, msg: str | None = None
    ) -> None:
        expected = expected_message_maybe_ascii
        if isinstance(expected, str | bytes):
            expected = text_format.Merge(expected, type(message)())
        self.assertMultiLineEqual(text_format.MessageToString(expected), text_format.MessageToString(message), msg)

    @contextmanager
    def assertRaisesWithPredicateMatch(  # type: ignore[override]
        self, exception_type: type[Exception], expected_err_re_or_predicate: str | Callable[[Exception], object]
    ) -> Iterator[None]:
        wanted = expected_err_re_or_predicate
        with self.assertRaises(exception_type) as caught:
            yield
        error = caught.exception
        matches = wanted(error) if callable(wanted) else re.search(wanted, str(error))
        self.assertTrue(matches, f"The error doesn't match {wanted!r}: {error!r}")

    def assertRaisesOpError(
        self, expected_err_re_or_predicate: str | Callable[[Exception], object]
    ) -> AbstractContextManager[None]:
        return self.assertRaisesWithPredicateMatch(errors.OpError, expected_err_re_or_predicate)

    def assertRaisesIncompatibleShapesError(
        self, exception_type: type[Exception] = errors.InvalidArgumentError
    ) -> AbstractContextManager[object]:
        kind = exception_type if executing_eagerly() else (exception_type, ValueError)
        return self.assertRaisesRegex(kind, "(?i)broadcast|incompatible shapes")

    assertItemsEqual = absltest.TestCase.assertCountEqual
    assertRaisesRegexp = absltest.TestCase.assertRaisesRegex
    assertRegexpMatches = absltest.TestCase.assertRegex
    assertEquals = absltest.TestCase.assertEqual
