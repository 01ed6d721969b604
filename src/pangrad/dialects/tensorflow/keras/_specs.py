"""What a layer asks of its inputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import ShapeLike
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Operators
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, Tensors


class InputSpec:
    """What a layer asks of an input: its type, its shape, its number of axes, or the sizes of some `axes`."""

    allow_last_axis_squeeze = False

    def __init__(
        self, dtype: AnyDType = None, shape: ShapeLike = None, ndim: int | None = None, max_ndim: int | None = None,
        min_ndim: int | None = None, axes: Mapping[int, int | None] | None = None,
        allow_last_axis_squeeze: bool = False, name: str | None = None,
    ) -> None:  # fmt: skip
        self.dtype = dtype and dtypes.as_dtype(dtype).name
        self.shape = TensorShape(shape).sizes
        self.ndim = ndim if self.shape is None else len(self.shape)
        self.allow_last_axis_squeeze = allow_last_axis_squeeze
        self.max_ndim, self.min_ndim, self.name = max_ndim, min_ndim, name
        self.axes = {int(axis): size and int(size) for axis, size in (axes or {}).items()}

    def complaint(self, x: Operators) -> str | None:
        sizes = x.shape.sizes
        if self.dtype and x.dtype.name != self.dtype:
            return f"expected dtype={self.dtype}, found dtype={x.dtype.name}"
        if sizes is None:
            return None
        rank = len(sizes)
        if self.ndim is not None and rank != self.ndim and not self.allow_last_axis_squeeze:
            return f"expected ndim={self.ndim}, found ndim={rank}"
        if self.min_ndim is not None and rank < self.min_ndim:
            return f"expected min_ndim={self.min_ndim}, found ndim={rank}"
        if self.max_ndim is not None and rank > self.max_ndim:
            return f"expected max_ndim={self.max_ndim}, found ndim={rank}"
        for axis, size in self.axes.items():
            if size is not None and sizes[axis] not in (None, size):
                return f"expected axis {axis} of input shape to have value {size}"
        if self.shape is not None and not self._squeezed(sizes).is_compatible_with(self._squeezed(self.shape)):
            return f"expected shape={self.shape}"
        return None

    def _squeezed(self, sizes: tuple[int | None, ...]) -> TensorShape:
        return TensorShape(sizes[:-1] if self.allow_last_axis_squeeze and sizes[-1:] == (1,) else sizes)


def check_inputs(
    specs: InputSpec | Sequence[InputSpec | None] | Mapping[str, InputSpec], inputs: Tensors, layer_name: str
) -> None:
    if type(specs) is InputSpec and not isinstance(inputs, list | tuple | dict):
        pairs: Iterable[tuple[InputSpec | None, Operators]] = [(specs, inputs)]
    else:
        pairs = zip(nest.flatten(specs), nest.flatten(inputs), strict=False)
    for place, (spec, x) in enumerate(pairs):
        if spec is not None and (complaint := spec.complaint(x)):
            raise ValueError(
                f'Input {place} of layer "{layer_name}" is incompatible with the layer: {complaint}. '
                f"Full shape received: {x.shape}"
            )
