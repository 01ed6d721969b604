"""Extensions that were compiled against PyTorch. They install beside a stand-in, but can't be loaded."""

from __future__ import annotations

import re
from collections.abc import Sequence
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from types import ModuleType

_NAMES_PYTORCH = re.compile(r"libtorch|libc10|libshm|undefined symbol: _ZN\w{0,3}(2at|3c10|5torch)")


def compiled_against_pytorch(name: object) -> str:
    return f"{name} is compiled against PyTorch, so it can't be loaded on pangrad. Use it with PyTorch itself."


class ExplainingFinder:
    """Finds what Python's own finder would, with a loader that says why such an extension fails."""

    @staticmethod
    def find_spec(
        fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path, target)
        if spec is not None and type(spec.loader) is ExtensionFileLoader:
            spec.loader = _ExplainingLoader(spec.loader.name, spec.loader.path)
        return spec


class _ExplainingLoader(ExtensionFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        try:
            return super().create_module(spec)
        except ImportError as error:
            if _NAMES_PYTORCH.search(str(error)):
                raise ImportError(compiled_against_pytorch(spec.name), name=spec.name, path=spec.origin) from error
            raise
