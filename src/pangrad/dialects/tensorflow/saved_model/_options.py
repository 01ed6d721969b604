"""Files that go with a SavedModel, and the options of saving and loading one."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import PathLike
from pangrad.dialects.tensorflow._framework.basics import constant
from pangrad.dialects.tensorflow._framework.graph import init_scope
from pangrad.dialects.tensorflow._framework.tensor import Tensor


class Asset:
    """A file that is copied into the SavedModel of any object that holds it. `asset_path` then leads to the copy."""

    def __init__(self, path: PathLike | Tensor) -> None:
        with init_scope():
            self.asset_path = path if isinstance(path, Tensor) else constant(os.fsdecode(path))

    def _checkpoint_children(self) -> dict[str, object]:
        return {}


class SaveOptions:
    """What `save` takes as `options`. They concern devices, custom ops and debugging, and change nothing here."""

    @hints(
        "namespace_whitelist", "save_debug_info", "function_aliases", "experimental_io_device",
        "experimental_variable_policy", "experimental_custom_gradients", "experimental_image_format",
        "experimental_skip_saver",
    )  # fmt: skip
    def __init__(
        self, namespace_whitelist: Sequence[str] | None = None, save_debug_info: bool = False,
        function_aliases: Mapping[str, object] | None = None, experimental_io_device: str | None = None,
        experimental_variable_policy: object = None, experimental_custom_gradients: bool = True,
        experimental_image_format: bool = False, experimental_skip_saver: bool = False,
    ) -> None:  # fmt: skip
        self.experimental_io_device = experimental_io_device


class LoadOptions:
    """What `load` takes as `options`. They concern devices, and change nothing here."""

    @hints("allow_partial_checkpoint", "experimental_io_device", "experimental_variable_policy")
    def __init__(
        self, allow_partial_checkpoint: bool = False, experimental_io_device: str | None = None, *,
        experimental_variable_policy: object = None,
    ) -> None:  # fmt: skip
        self.experimental_io_device = experimental_io_device
