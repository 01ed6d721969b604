"""The v2 transforms that are made of others, or of a function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pangrad import ops
from pangrad.dialects.torchvision.transforms.v2._transform import Params, Transform
from pangrad.ops.random import categorical, default_generator
from pangrad.vision import transforms as native
from pangrad.vision.transforms.base import draw_uniform

Item = TypeVar("Item")


class _Several(Transform):
    def __init__(self, transforms: Sequence[Callable[..., object]]) -> None:
        super().__init__()
        self.transforms = transforms

    def _chained(self, transforms: Sequence[Callable[..., Any]], inputs: tuple[Any, ...]) -> Any:
        for transform in transforms:
            inputs = transform(*inputs) if len(inputs) > 1 else (transform(*inputs),)
        return inputs if len(inputs) > 1 else inputs[0]

    def extra_repr(self) -> str:
        return "\n".join(f"    {transform}" for transform in self.transforms)


class Compose(_Several, native.Compose):
    """Each of the transforms in turn, on an image or on a whole sample.

    prepare = Compose([ToImage(), RandomHorizontalFlip(), ToDtype(torch.float32, scale=True)])
    image, mask = prepare(image, tv_tensors.Mask(mask))
    """

    def forward(self, *inputs: object) -> Any:
        return self._chained(self.transforms, inputs)


class RandomApply(_Several):
    """All of the transforms with probability `p`, else none."""

    def __init__(self, transforms: Sequence[Callable[..., object]], p: float = 0.5) -> None:
        super().__init__(transforms)
        self.p = p

    def forward(self, *inputs: object) -> Any:
        return self._chained(self.transforms if draw_uniform() < self.p else (), inputs)


class RandomChoice(_Several):
    """One of the transforms, drawn with the weights `p`."""

    def __init__(self, transforms: Sequence[Callable[..., object]], p: Sequence[float] | None = None) -> None:
        super().__init__(transforms)
        self.p = [1.0] * len(transforms) if p is None else [float(weight) for weight in p]

    def forward(self, *inputs: object) -> Any:
        return self.transforms[ops.item(categorical(ops.asarray(self.p, device="cpu"), 1))](*inputs)


class RandomOrder(_Several):
    """All of the transforms, in a random order."""

    def forward(self, *inputs: object) -> Any:
        order = default_generator().permutation(len(self.transforms))
        return self._chained([self.transforms[place] for place in order], inputs)


class Identity(Transform):
    """Changes nothing."""

    def transform(self, inpt: Item, params: Params) -> Item:
        return inpt


class Lambda(Transform):
    """Calls a function of the user's on each part of a sample that is of one of the `types`."""

    _transformed_types = (object,)

    def __init__(self, lambd: Callable[[Any], object], *types: type) -> None:
        super().__init__()
        self.lambd, self.types = lambd, types or (object,)

    def transform(self, inpt: object, params: Params) -> Any:
        return self.lambd(inpt) if isinstance(inpt, self.types) else inpt
