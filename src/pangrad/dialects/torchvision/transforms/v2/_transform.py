"""The base of the v2 transforms, which change every image, mask, box and point in a sample alike."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any, ClassVar, TypeAlias

from PIL import Image

from pangrad.core import trees
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints, public
from pangrad.dialects.torch.nn import Module
from pangrad.dialects.torchvision import tv_tensors
from pangrad.dialects.torchvision._pictures import AnyPicture, Fill
from pangrad.dialects.torchvision.transforms._base import CheckedInterpolation
from pangrad.vision.transforms import Resize
from pangrad.vision.transforms.functional import dimensions

Params: TypeAlias = Any  # whatever a transform's own `make_params` gives
ANNOTATIONS = (tv_tensors.Mask, tv_tensors.Positions)  # which say something of an image, and have no colours


def size_of(flat_inputs: Iterable[BaseTensor | Image.Image]) -> tuple[int, int]:
    """The height and width that all parts of a sample have."""
    sizes = {_dimensions_of(value)[1:] for value in flat_inputs}
    if len(sizes) != 1:
        raise ValueError(f"A transform can't change images and masks of the sizes {sorted(sizes)} alike.")
    return sizes.pop()


@public
def query_size(flat_inputs: Iterable[object]) -> tuple[int, int]:
    """The height and width that all images, masks and boxes among these values have."""
    return size_of([value for value in flat_inputs if isinstance(value, BaseTensor | Image.Image)])


def _dimensions_of(value: BaseTensor | Image.Image) -> tuple[int, int, int]:
    return (1, *value.canvas_size) if isinstance(value, tv_tensors.Positions) else dimensions(value)


def fill_for(fill: Any, inpt: object) -> Fill:
    """A dict has a fill for each class, or for "others"."""
    return fill.get(type(inpt), fill.get("others", 0)) if isinstance(fill, dict) else fill


def find_labels(sample: Any) -> Any:
    """The second part of a sample, or what it holds under "labels" or a key like that."""
    sample = sample[1] if isinstance(sample, tuple | list) else sample
    if not isinstance(sample, dict):
        return sample
    keys = sorted((key for key in sample if "label" in key.lower()), key=lambda key: key.lower() != "labels")
    if not keys:
        raise ValueError(f"No labels are among {list(sample)}. Give a labels_getter, or None if there are no labels.")
    return sample[keys[0]]


def sample_of(inputs: tuple[trees.Tree, ...]) -> trees.Tree:
    return inputs if len(inputs) > 1 else inputs[0]


def is_plain_tensor(value: object) -> bool:
    return isinstance(value, BaseTensor) and not isinstance(value, tv_tensors.TVTensor)


class Transform(Module):
    """A subclass defines `transform(inpt, params)` and, to make random choices for a whole sample, `make_params`."""

    _transformed_types: ClassVar[tuple[type, ...]] = (BaseTensor, Image.Image)

    @hints("flat_inputs")
    def check_inputs(self, flat_inputs: list[Any]) -> None:
        """A subclass raises here if a sample lacks something that it needs."""

    def make_params(self, flat_inputs: list[Any]) -> Params:
        return {}

    def transform(self, inpt: Any, params: Params) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define transform.")

    def forward(self, *inputs: object) -> Any:
        sample = sample_of(inputs)
        leaves = trees.leaves(sample)
        self.check_inputs(leaves)
        places = self._places(leaves)
        params = self.make_params([leaves[place] for place in places])
        for place in places:
            leaves[place] = self.transform(leaves[place], params)
        return trees.filled(sample, leaves)

    def _places(self, leaves: list[object]) -> list[int]:
        """A plain tensor is an image only if it is the first, and nothing else is marked as one."""
        marked = any(isinstance(leaf, Image.Image | tv_tensors.Image | tv_tensors.Video) for leaf in leaves)
        plain = [place for place, leaf in enumerate(leaves) if is_plain_tensor(leaf)]
        skipped = set(plain if marked else plain[1:])
        return [at for at, leaf in enumerate(leaves) if isinstance(leaf, self._transformed_types) and at not in skipped]

    def _printed(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name[0] != "_" and name != "training"}

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self._printed().items() if isinstance(value, _PRINTED))


_PRINTED = (int, float, str, tuple, list)


class Adapted(Transform):
    """List it before a first-version transform, whose `draw` and `perform` it uses."""

    _moves_masks: ClassVar[bool] = False
    _needs_one_size: ClassVar[bool] = False  # since its choices are in pixels
    interpolation: Any = CheckedInterpolation(keeps_names=True)
    __repr__ = Module.__repr__

    def make_params(self, flat_inputs: list[AnyPicture]) -> Params:
        if not flat_inputs:
            return None
        if self._needs_one_size:
            size_of(flat_inputs)
        images = [value for value in flat_inputs if not isinstance(value, ANNOTATIONS)]
        return self.draw(_dimensions_of((images or flat_inputs)[0]))

    def _move(self, inpt: Any, params: Params) -> Any:
        """What becomes of boxes or key points."""
        if self._moves_masks:
            raise TypeError(f"{type(self).__name__} takes no {type(inpt).__name__}.")
        return inpt

    def transform(self, inpt: Any, params: Params) -> Any:
        if isinstance(inpt, tv_tensors.Positions):
            return self._move(inpt, params)
        applier = self
        if isinstance(inpt, tv_tensors.Mask):
            if not self._moves_masks:
                return inpt
            applier = copy.copy(self)
            if not (isinstance(self, Resize) and self.interpolation == "nearest-exact"):
                applier.interpolation = "nearest"
        if isinstance(fills := getattr(self, "fill", None), dict):
            applier = copy.copy(applier)
            applier.fill = fill_for(fills, inpt)
        return rewrapped(applier.perform(inpt, params), inpt)


def rewrapped(result: Any, source: Any) -> Any:
    if isinstance(result, tuple):
        return tuple(rewrapped(part, source) for part in result)
    marked = isinstance(source, tv_tensors.TVTensor) and isinstance(result, BaseTensor)
    return tv_tensors.wrap(result, like=source) if marked else result
