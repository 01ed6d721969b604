"""The engine's L-BFGS behind Paddle's optimizer interface."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle.optimizer._base import Clip, Decay, Optimizer, Parameters
from pangrad.optim import lbfgs
from pangrad.optim.line_search import Probe

if TYPE_CHECKING:
    from pangrad.dialects.paddle._tensor import Tensor

_SAVED_AS = {"t": "alpha", "old_dirs": "old_yk", "old_stps": "old_sk"}
_SEARCH_TRIES = 25


class _Solver(lbfgs.LBFGS):
    def _search(self, closure: Callable[[], object], state: dict[str, Any], start: Probe, tries: int) -> Probe:
        """`max_eval` ends the iterations, but cuts no line search short."""
        return super()._search(closure, state, start, _SEARCH_TRIES)


class LBFGS(Optimizer):
    """A quasi-Newton method for small, full-batch problems. `step` takes a function that works out the loss again."""

    def __init__(
        self,
        learning_rate: float = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        if weight_decay or grad_clip is not None:
            raise UnsupportedError("LBFGS takes no weight_decay or grad_clip; add a penalty to the closure's loss.")
        super().__init__(learning_rate, parameters)
        limits = (max_iter, max_eval, tolerance_grad, tolerance_change, history_size)
        self._solver = _Solver(self._parameter_list, self.get_lr(), *limits, line_search_fn)

    def step(self, closure: Callable[[], Tensor] | None = None) -> Any:
        self._solver.param_groups[0]["lr"] = self.get_lr()
        return self._solver.step(closure)

    def state_dict(self) -> dict[str, object]:
        state = self._solver.state[self._parameter_list[0]]
        return {"state": {_SAVED_AS.get(key, key): value for key, value in state.items()}}

    def _restore(self, saved: Mapping[str, Any], names: Mapping[str, str]) -> None:
        keys = {stored: key for key, stored in _SAVED_AS.items()}
        state = {keys.get(key, key): value for key, value in saved["state"].items() if key != "al"}
        if "t" in state:  # Paddle keeps these numbers as tensors
            state |= {"t": float(state["t"]), "H_diag": float(state["H_diag"]), "ro": list(map(float, state["ro"]))}
        self._solver.load_state_dict({**self._solver.state_dict(), "state": {0: state}})
