"""Limited-memory BFGS, for smooth problems whose whole loss is computed at each step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.optim.line_search import Probe, strong_wolfe
from pangrad.optim.optimizer import Loss, Optimizer, Params, Slots

_add_scaled = ops.elementwise("add_scaled", lambda x, factor, y: x + factor * y)


def _dot(a: BaseTensor, b: BaseTensor) -> float:
    return float(ops.item(ops.vecdot(a, b)))


def _largest(x: BaseTensor) -> float:
    return float(ops.item(ops.max(ops.abs(x))))


class LBFGS(Optimizer):
    """Estimates the loss's curvature from the last `history_size` moves. One `step` makes up to `max_iter` of them.

    Each move has length `lr`, unless `line_search_fn` is "strong_wolfe". It reads values, so `jit` gains it little.
    """

    def __init__(
        self, params: Params, lr: float = 1, max_iter: int = 20, max_eval: int | None = None,
        tolerance_grad: float = 1e-7, tolerance_change: float = 1e-9, history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:  # fmt: skip
        if not lr >= 0:
            raise ValueError(f"Invalid learning rate: {lr}. It can't be negative.")
        if line_search_fn not in (None, "strong_wolfe"):
            raise ValueError(f"LBFGS's line_search_fn is None or 'strong_wolfe', not {line_search_fn!r}.")
        options = {
            "lr": lr,
            "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad,
            "tolerance_change": tolerance_change,
            "history_size": history_size,
            "line_search_fn": line_search_fn,
        }
        super().__init__(params, options)
        if len(self.param_groups) != 1:
            raise ValueError("LBFGS treats its parameters as one vector, so it takes only one parameter group.")

    def step(self, closure: Callable[[], Loss] | None = None) -> Loss:
        """`closure` clears the gradients, computes the loss and its gradients, and returns the loss."""
        if closure is None:
            raise TypeError("LBFGS.step needs a closure that computes the loss and its gradients.")
        (options,) = self.param_groups
        state = self.state[options["params"][0]]
        for name, value in (("func_evals", 0), ("n_iter", 0), ("old_dirs", []), ("old_stps", []), ("ro", [])):
            state.setdefault(name, value)
        if "d" in state and ops.device(state["d"]) is not ops.device(options["params"][0]):  # the model has moved
            state.update(self._restore(state, options["params"][0], 0))
        budget = state["func_evals"] + options["max_eval"]
        with ops.no_grad():
            first, loss, grad = self._evaluate(closure, state)
            for iteration in range(1, options["max_iter"] + 1):
                if _largest(grad) <= options["tolerance_grad"]:
                    break
                direction = self._direction(grad, state, options["history_size"])
                length = float(options["lr"])
                if state["n_iter"] == 0:
                    length *= min(1.0, 1 / ops.item(ops.sum(ops.abs(grad))))
                state.update(n_iter=state["n_iter"] + 1, d=direction, t=length, prev_flat_grad=grad, prev_loss=loss)
                start = Probe(0.0, loss, _dot(grad, direction), grad)
                if start.slope > -options["tolerance_change"]:
                    break
                if options["line_search_fn"]:
                    length, loss, _, grad = self._search(closure, state, start, budget - state["func_evals"])
                    state["t"] = length
                else:
                    self._place(self._position(), length, direction)
                    if iteration < options["max_iter"]:
                        _, loss, grad = self._evaluate(closure, state)
                stalled = min(_largest(direction) * length, abs(loss - start.loss)) < options["tolerance_change"]
                if stalled or state["func_evals"] >= budget:
                    break
        return first

    def _evaluate(self, closure: Callable[[], Any], state: Slots) -> tuple[Any, float, BaseTensor]:
        with ops.enable_grad():
            loss = closure()
        state["func_evals"] += 1
        grads = [ops.zeros_like(param) if param._grad is None else param._grad for param in self._parameters()]
        return loss, ops.item(loss) if isinstance(loss, BaseTensor) else float(loss), _joined(grads)

    def _position(self) -> BaseTensor:
        return _joined(self._parameters())

    def _place(self, origin: BaseTensor, length: float, direction: BaseTensor) -> None:
        params = self._parameters()
        parts = ops.split(_add_scaled(origin, length, direction), [ops.size(param) for param in params])
        for param, part in zip(params, parts, strict=True):
            ops.write(param, ops.reshape(part, ops.shape(param)))

    def _search(self, closure: Callable[[], object], state: Slots, start: Probe, tries: int) -> Probe:
        origin, direction = self._position(), state["d"]

        def probe(length: float) -> Probe:
            self._place(origin, length, direction)
            _, loss, grad = self._evaluate(closure, state)
            return Probe(length, loss, _dot(grad, direction), grad)

        found = strong_wolfe(probe, start, float(state["t"]), resolution=1e-9 / _largest(direction), tries=tries)
        self._place(origin, found.at, direction)
        return found

    @staticmethod
    def _direction(grad: BaseTensor, state: Slots, history_size: int) -> BaseTensor:
        """Remember the last move, and apply the estimated inverse Hessian to -grad by the two-loop recursion."""
        if state["n_iter"]:
            change, move = grad - state["prev_flat_grad"], state["d"] * state["t"]
            curvature = _dot(change, move)
            if curvature > 1e-10:
                for name, value in (("old_dirs", change), ("old_stps", move), ("ro", 1 / curvature)):
                    state[name] = [*state[name], value][-history_size:]
                state["H_diag"] = curvature / _dot(change, change)
        history = list(zip(state["old_dirs"], state["old_stps"], state["ro"], strict=True))
        direction, shares = -grad, []
        for change, move, inverse in reversed(history):
            shares.append(_dot(move, direction) * inverse)
            direction = _add_scaled(direction, -shares[-1], change)
        direction = direction * state.setdefault("H_diag", 1.0)
        for change, move, inverse in history:
            direction = _add_scaled(direction, shares.pop() - _dot(change, direction) * inverse, move)
        return direction


def _joined(tensors: list[BaseTensor]) -> BaseTensor:
    return ops.concat([ops.reshape(x, (-1,)) for x in tensors])
