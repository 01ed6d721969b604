"""The arguments `size_average` and `reduce`, which losses took before `reduction` and which still hold their places."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

_OLD = "size_average reduce reduction"
# For each loss: its class, how many tensors it compares, and its other arguments in PyTorch's order.
LOSSES = {
    "cross_entropy": ("CrossEntropyLoss", 2, "weight size_average ignore_index reduce reduction label_smoothing"),
    "nll_loss": ("NLLLoss", 2, "weight size_average ignore_index reduce reduction"),
    "mse_loss": ("MSELoss", 2, f"{_OLD} weight"),
    "l1_loss": ("L1Loss", 2, f"{_OLD} weight"),
    "smooth_l1_loss": ("SmoothL1Loss", 2, f"{_OLD} beta"),
    "binary_cross_entropy": ("BCELoss", 2, f"weight {_OLD}"),
    "binary_cross_entropy_with_logits": ("BCEWithLogitsLoss", 2, f"weight {_OLD} pos_weight"),
    "kl_div": ("KLDivLoss", 2, f"{_OLD} log_target"),
    "poisson_nll_loss": ("PoissonNLLLoss", 2, "log_input full size_average eps reduce reduction"),
    "soft_margin_loss": ("SoftMarginLoss", 2, _OLD),
    "multilabel_soft_margin_loss": ("MultiLabelSoftMarginLoss", 2, f"weight {_OLD}"),
    "multilabel_margin_loss": ("MultiLabelMarginLoss", 2, _OLD),
    "multi_margin_loss": ("MultiMarginLoss", 2, f"p margin weight {_OLD}"),
    "hinge_embedding_loss": ("HingeEmbeddingLoss", 2, f"margin {_OLD}"),
    "margin_ranking_loss": ("MarginRankingLoss", 3, f"margin {_OLD}"),
    "cosine_embedding_loss": ("CosineEmbeddingLoss", 3, f"margin {_OLD}"),
    "triplet_margin_loss": ("TripletMarginLoss", 3, f"margin p eps swap {_OLD}"),
}
# The losses that are one op in PyTorch, and so give their name to the `grad_fn` that programs print.
GRAD_FNS = {
    "nll_loss": "NllLossBackward0",
    "mse_loss": "MseLossBackward0",
    "smooth_l1_loss": "SmoothL1LossBackward0",
    "binary_cross_entropy": "BinaryCrossEntropyBackward0",
    "binary_cross_entropy_with_logits": "BinaryCrossEntropyWithLogitsBackward0",
}


def taking_old_reductions(function: Callable[..., Any], leading: int, order: str = _OLD) -> Callable[..., Any]:
    """`function`, whose arguments after the `leading` ones may come in `order`."""
    names = order.split()

    @functools.wraps(function)
    def translated(*args: Any, **kwargs: Any) -> Any:
        if len(args) > leading + len(names):
            raise TypeError(f"{function.__qualname__} takes at most {leading + len(names)} positional arguments.")
        settings = dict(zip(names, args[leading:], strict=False), **kwargs)
        average, reduce = settings.pop("size_average", None), settings.pop("reduce", None)
        if average is not None or reduce is not None:
            total = "mean" if average is None or average else "sum"
            settings["reduction"] = total if reduce is None or reduce else "none"
        return function(*args[:leading], **settings)

    return translated
