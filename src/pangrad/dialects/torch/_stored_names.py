"""The modules that files stored by earlier releases name, and where their contents are now."""

from pangrad.dialects.kit import paths

paths(
    "pangrad.dialects.torch",
    {
        "nn._module": "pangrad.dialects.torch.nn.modules.module",
        "nn._sizes": "pangrad.dialects.torch.nn.modules.utils",
        "optim": {"_Slots": dict},
    },
)
