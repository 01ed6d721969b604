"""Other frameworks' APIs on pangrad's engine.

`install()` makes `import torch` give `pangrad.dialects.torch`, and likewise for each name in `names.FRAMEWORKS`;
`pangrad run` calls it. Only `install` and `uninstall` are public. To write a dialect, read `pangrad.dialects.kit`.
"""

from pangrad.dialects.finder import install, uninstall, watch_dialect_packages

__all__ = ["install", "uninstall"]

watch_dialect_packages()
