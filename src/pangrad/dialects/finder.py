"""The import finders: one for the dialects' own packages, and one that answers the originals' names with them."""

from __future__ import annotations

import importlib
import opcode
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, ClassVar

from pangrad.core.errors import PangradError
from pangrad.dialects import old_numpy
from pangrad.dialects.compiled import ExplainingFinder
from pangrad.dialects.modules import DECLARED, DialectModule, message_for_miss, public_name, supported_names
from pangrad.dialects.names import PREFIX, TF1_VARIABLE, import_names, is_framework, is_tf1, unsupported_message

if TYPE_CHECKING:
    from importlib.metadata import Distribution, DistributionFinder

# A Python that this process starts finds `sitecustomize` in the folder, which reads the variable.
_STARTUP_FOLDER = os.path.join(os.path.dirname(__file__), "_startup")
_NAMES_VARIABLE = "PANGRAD_DIALECTS"
_TF1_ROOT = PREFIX + "tensorflow.compat._release1"


def install(*frameworks: str, tf1: bool | None = None) -> None:
    """Answer imports of other frameworks with pangrad's dialects, here and in Python processes started from here.

    Call it before the first such import. It answers for all frameworks, or only for those named, such as "torch",
    which brings `torchvision` with it. Another call can add more. With `tf1`, `tensorflow` is 1.15 in place of 2.15;
    None keeps the choice of an earlier call, or of the parent process.

    With `tf1`, or with "tensorflow" named, NumPy acts as the releases of that time did: see docs/dialects.md.
    """
    _answer(frameworks, tf1)
    os.environ[_NAMES_VARIABLE] = ",".join(sorted(PublicFinder.answered))
    os.environ["PYTHONPATH"] = os.pathsep.join([_STARTUP_FOLDER, *_users_python_path()])


def forward(name: str) -> None:
    """Turn the stand-in that is being imported into the dialect. Files that `pangrad provide` wrote call this.

    Child processes find the stand-in themselves, so their environment is left alone.
    """
    del sys.modules[name]
    tf1 = None
    if "tensorflow" in import_names([name]):
        from pangrad.dialects import metadata

        tf1 = any(found.version.startswith("1.") for found in metadata.installed_stand_ins("tensorflow")) or None
    _answer([name], tf1)
    importlib.import_module(name)


def _answer(frameworks: Sequence[str], tf1: bool | None) -> None:
    names = import_names(frameworks)
    if tf1 not in (None, is_tf1()) and "tensorflow" in sys.modules:
        raise PangradError("tensorflow is already imported, so `tf1` can't change. In a notebook, restart the kernel.")
    for name in names:
        if name == "keras" and _keras_3_is_chosen():
            continue
        if name in sys.modules and not isinstance(sys.modules[name], DialectModule | None):
            raise PangradError(
                f"The original {name} is already imported. Call pangrad.dialects.install() before importing it; "
                "in a notebook, restart the kernel first."
            )
    if PublicFinder not in sys.meta_path:
        sys.meta_path.insert(0, PublicFinder)
    if tf1:
        os.environ[TF1_VARIABLE] = "1"
    elif tf1 is not None:
        os.environ.pop(TF1_VARIABLE, None)
    if is_tf1():
        old_numpy.restore_names()
    if is_tf1() or (frameworks and "tensorflow" in names):
        old_numpy.print_bare_scalars()
    if "torch" in names and ExplainingFinder not in sys.meta_path and PathFinder in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), ExplainingFinder)
    PublicFinder.answered.update(names)


def _keras_3_is_chosen() -> bool:
    """Keras 3 is a library that runs on the torch dialect. Once the dialect's Keras 2 is imported, it stays."""
    if os.environ.get("KERAS_BACKEND") != "torch":
        return False
    if "keras" in sys.modules:
        return not isinstance(sys.modules["keras"], DialectModule | None)
    from pangrad.dialects import metadata

    return any(not found.version.startswith(("1.", "2.")) for found in metadata.installed("keras"))


def uninstall() -> None:
    """Undo `install`. Modules that were imported keep working under the names that they are bound to."""
    if PublicFinder not in sys.meta_path:
        return
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder not in (PublicFinder, ExplainingFinder)]
    old_numpy.undo()
    for name in [name for name in sys.modules if name.partition(".")[0] in PublicFinder.answered]:
        del sys.modules[name]
    PublicFinder.answered.clear()
    os.environ.pop(_NAMES_VARIABLE, None)
    os.environ.pop(TF1_VARIABLE, None)
    if folders := _users_python_path():
        os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    else:
        os.environ.pop("PYTHONPATH", None)


def install_as_the_parent_did() -> None:
    names = os.environ[_NAMES_VARIABLE].split(",")
    install(*([] if set(names) >= set(import_names()) else names))


def watch_dialect_packages() -> None:
    sys.meta_path.insert(0, _DialectFinder)


def load(path: str) -> ModuleType:
    """The module that answers a public path such as `torch.nn`, whether or not dialects are installed."""
    parent, _, child = path.rpartition(".")
    return importlib.import_module(f"{load(parent).__name__}.{child}" if parent else PREFIX + child)


def has_dialect(name: str) -> bool:
    return find_spec(PREFIX + name) is not None


def _users_python_path() -> list[str]:
    value = os.environ.get("PYTHONPATH")
    return [folder for folder in value.split(os.pathsep) if folder != _STARTUP_FOLDER] if value else []


class PublicFinder:
    """Answers `torch.nn` with the module `pangrad.dialects.torch.nn`."""

    answered: ClassVar[set[str]] = set()  # import names

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        root = name.partition(".")[0]
        if root not in PublicFinder.answered:
            return None
        if root == "keras" and _keras_3_is_chosen():
            if name == root and "tensorflow" not in sys.modules and not is_tf1():
                old_numpy.undo()  # `pangrad run` took the script for one of TensorFlow's
            return None
        parent, _, child = name.rpartition(".")
        own_name = f"{sys.modules[parent].__name__}.{child}" if parent else PREFIX + child
        if name == "tensorflow" and is_tf1():
            own_name = _TF1_ROOT
        own_spec = find_spec(own_name)
        if own_spec is not None:
            return _alias_spec(name, own_name, own_spec.origin)
        if _asked_by_import():
            raise _not_found(name, sys.modules.get(parent))
        return None

    @staticmethod
    def find_distributions(context: DistributionFinder.Context) -> Iterable[Distribution]:
        from pangrad.dialects import metadata

        return metadata.find_distributions(context, PublicFinder.answered)


class _DialectFinder:
    """Makes each module of a dialect a DialectModule, and answers the paths that have no file."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not (name.startswith(PREFIX) and is_framework(name.removeprefix(PREFIX))):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = _FileLoader(name, spec.origin)
            return spec
        parent_name, _, child = name.rpartition(".")
        parent, declared = sys.modules[parent_name], DECLARED[name]
        if DECLARED[parent_name].has_child(child):
            if declared.source and not (declared.names() or declared.placeholders or declared.placeholder_paths):
                return _alias_spec(name, declared.source)
            return ModuleSpec(name, _NamespaceLoader(), is_package=True)  # type: ignore[arg-type]
        if isinstance(held := getattr(parent, child, None), DialectModule):
            return _alias_spec(name, held.__name__)
        if _asked_by_import():
            # Under its public name, the error also gets past `from torch import x`, which would reword it.
            raise _not_found(name.removeprefix(PREFIX), parent if isinstance(parent, DialectModule) else None)
        return None


def _asked_by_import() -> bool:
    """An import should fail with our message, but `importlib.util.find_spec` must answer None.

    So must a call of `__import__`, whose `fromlist` often holds a made-up name.
    """
    frame = sys._getframe(3)
    if frame.f_code.co_name != "_find_and_load_unlocked":
        return False
    listed = False
    while frame.f_code.co_filename == "<frozen importlib._bootstrap>" and frame.f_back is not None:
        listed, frame = frame.f_code.co_name == "_handle_fromlist", frame.f_back
    return not listed or frame.f_code.co_code[frame.f_lasti] == opcode.opmap["IMPORT_NAME"]


def _not_found(name: str, parent: ModuleType | None) -> ModuleNotFoundError:
    owner, _, child = name.rpartition(".")
    if parent is None:
        return ModuleNotFoundError(unsupported_message(owner, child, ()), name=name)
    if public_name(parent) == owner:
        return ModuleNotFoundError(message_for_miss(parent, child), name=name)
    return ModuleNotFoundError(unsupported_message(owner, child, supported_names(parent)), name=name)


def _alias_spec(name: str, target: str, origin: str | None = None) -> ModuleSpec:
    return ModuleSpec(name, _AliasLoader(target), origin=origin, is_package=True)  # type: ignore[arg-type]


class _FileLoader(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return DialectModule(spec)


class _NamespaceLoader:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return DialectModule(spec)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(DECLARED[module.__name__].values)


class _AliasLoader:
    """An import gives whatever `sys.modules` holds afterwards, so the target keeps its own name and spec."""

    def __init__(self, target: str) -> None:
        self.target = target

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(self.target)
