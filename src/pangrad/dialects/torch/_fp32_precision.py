"""The switches for TensorFloat-32, old and new, which are all views of one small tree of settings."""

from __future__ import annotations

from pangrad.core.tensor_float32 import allow_tensor_float32
from pangrad.dialects.torch._public import plain

# A setting of "none" follows its parent.
_PARENTS = {"matmul": "cuda", "conv": "cuda", "rnn": "cuda", "cuda": "all"}
_settings = {"all": "none", "cuda": "none", "matmul": "none", "conv": "tf32", "rnn": "tf32", "level": "high"}


def _in_effect(name: str) -> str:
    return _in_effect(_PARENTS[name]) if _settings[name] == "none" and name in _PARENTS else _settings[name]


def _change(**settings: str) -> None:
    _settings.update(settings)
    products, convolutions, recurrences = (_in_effect(name) == "tf32" for name in ("matmul", "conv", "rnn"))
    allow_tensor_float32("torch", products=products, convolutions=convolutions, recurrences=recurrences)


def fp32_precision(name: str) -> property:
    """The attribute `fp32_precision` of one of the settings."""

    def choose(_: object, precision: str) -> None:
        if precision not in ("none", "ieee", "tf32") and (name, precision) != ("all", "bf16"):
            raise RuntimeError(f"fp32_precision must be 'ieee', 'tf32' or 'none', not {precision!r}.")
        _change(**{name: precision})

    return property(lambda _: _in_effect(name), choose)


def _allow_in_cudnn(_: object, allowed: bool) -> None:
    _change(**dict.fromkeys(("conv", "rnn"), "tf32" if allowed else "none"))


def _allow_in_cublas(_: object, allowed: bool) -> None:
    set_float32_matmul_precision("high" if allowed else "highest")


allowed_in_cudnn = property(lambda _: _in_effect("conv") == "tf32", _allow_in_cudnn)
allowed_in_cublas = property(lambda _: _in_effect("matmul") == "tf32", _allow_in_cublas)


@plain
def set_float32_matmul_precision(precision: str) -> None:
    """With "high" or "medium", a GPU's matrix products may use TensorFloat-32; with "highest" they don't."""
    if precision not in ("highest", "high", "medium"):
        raise ValueError(f"The precision must be 'highest', 'high' or 'medium', not {precision!r}.")
    _change(**{"matmul": "ieee"} if precision == "highest" else {"matmul": "tf32", "level": precision})


@plain
def get_float32_matmul_precision() -> str:
    """It is "highest", unless matrix products may use TensorFloat-32."""
    return _settings["level"] if _in_effect("matmul") == "tf32" else "highest"
