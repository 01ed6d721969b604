"""What a dialect's author needs. docs/architecture.md shows how to add a name.

A dialect is an ordinary package, `pangrad.dialects.torch` for `torch`, and `torch.nn` is the very same module object
as `pangrad.dialects.torch.nn`. Inside it, import by the `pangrad.dialects...` name, never as `torch`.

- A public function is a plain `def` under `@public`, or under the dialect's own instance of `Public`.
- A package gathers its names by ordinary imports. Those under `if ON_FIRST_USE:` wait until they are wanted, as does
  any submodule that is used as an attribute.
- An unknown attribute raises AttributeError, and an unknown import ImportError, naming the nearest supported name.
- Suggestions and coverage pages list `__all__` (name public submodules there too) and the names that wait. Without
  `__all__` they list each name and file that has no leading underscore, so give files that the original lacks one.
"""

from pangrad.dialects.kit.accelerators import gpu_if_any, stand_in_for, warn_runs_on_cpu
from pangrad.dialects.kit.declarations import Declaration, Public, declaration_of, hints, public
from pangrad.dialects.kit.import_paths import (
    ON_FIRST_USE,
    paths,
    placeholders,
    properties,
    publish,
    unsupported_attribute,
)

__all__ = [
    "Declaration", "Public", "declaration_of", "hints", "public",
    "ON_FIRST_USE", "paths", "placeholders", "properties", "publish", "unsupported_attribute",
    "gpu_if_any", "stand_in_for", "warn_runs_on_cpu",
]  # fmt: skip
