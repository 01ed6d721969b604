"""What a transform is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from pangrad.vision.images import Picture


class Compose:
    """Applies transforms one after another.

    Compose([Resize(32), ToTensor(), Normalize(0.5, 0.5)])
    """

    def __init__(self, transforms: Sequence[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, data: object) -> Any:
        for transform in self.transforms:
            data = transform(data)
        return data


class BaseTransform:
    """A subclass defines `_apply_image`, or another key's method, and perhaps `_get_params` for a shared draw."""

    # Older pickles keep their settings in one of the engine's transforms. This gives them under our names.
    _older_settings: ClassVar[staticmethod[[Any], dict[str, Any]] | None] = None

    def __init__(self, keys: Sequence[str] | None = None) -> None:
        self.keys = keys or ("image",)

    def __setstate__(self, state: dict[str, Any]) -> None:
        read = type(self)._older_settings
        vars(self).update(read(state["_transform"]) | state if read and "_transform" in state else state)

    def _get_params(self, inputs: tuple[Picture, ...]) -> Any:
        return None

    def __call__(self, inputs: object) -> Any:
        fields = inputs if isinstance(inputs, tuple) else (inputs,)
        self.params, outputs = self._get_params(fields), list(fields)
        for place, key in enumerate(self.keys[: len(fields)]):
            method = f"_apply_{key}"  # a program may name keys, and their methods, of its own
            if apply := getattr(self, method, None):
                outputs[place] = apply(fields[place])
        return outputs[0] if len(outputs) == 1 else tuple(outputs)
