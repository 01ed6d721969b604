"""The engine's L-BFGS behind Paddle's optimizer interface."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle.optimizer._base import Optimizer
from pangrad.optim import lbfgs


class LBFGS(Optimizer):
    def __init__(
        self,
        learning_rate: float = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
        parameters: Any = None,
        weight_decay: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        if weight_decay or grad_clip is not None:
            raise UnsupportedError("LBFGS takes no weight_decay or grad_clip; add a penalty to the closure's loss.")
        super().__init__(learning_rate, parameters)
        limits = (max_iter, max_eval, tolerance_grad, tolerance_change, history_size)
        self._solver = lbfgs.LBFGS(self._parameter_list, self.get_lr(), *limits, line_search_fn)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        self._solver.param_groups[0]["lr"] = self.get_lr()
        return self._solver.step(closure)

    def state_dict(self) -> dict[str, Any]:
        return {"state": dict(self._solver.state[self._parameter_list[0]])}

    def _restore(self, saved: Mapping[str, Any], names: Mapping[str, str]) -> None:
        self._solver.load_state_dict({**self._solver.state_dict(), "state": {0: saved["state"]}})
