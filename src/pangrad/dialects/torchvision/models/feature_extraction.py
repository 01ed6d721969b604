"""The outputs of a model's inner modules, taken by hooks while it runs.

A node is a module, named by its path, with `_1`, `_2` and so on for its later calls. The original traces the model, and
so also has a node for each function that it calls, such as "flatten" or "layer1.0.add"; those are refused.
"""

from __future__ import annotations

import re
import threading
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.torch import nn

__all__ = ["create_feature_extractor", "get_graph_node_names"]

Nodes = Sequence[str] | Mapping[str, str]  # a mapping gives each a name in the result


class _AllFound(BaseException):
    """Ends the model's run early. It is no Exception, so that the model can't catch it by mistake."""


def _path_and_call(model: nn.Module, node: str) -> tuple[str, int]:
    paths = dict(model.named_modules(remove_duplicate=False))
    if node and node in paths:
        return node, 0
    if (later := re.fullmatch(r"(.+)_(\d+)", node)) and later[1] in paths:
        return later[1], int(later[2])
    raise ValueError(
        f"node: '{node}' is no module of the model. pangrad takes features from modules, not from the functions "
        "between them; `get_graph_node_names` lists the nodes."
    )


class FeatureExtractor(nn.Module):
    """Shares a model's children and weights, runs it as far as needed, and gives a dict of the chosen outputs."""

    def __init__(self, model: nn.Module, train_nodes: Mapping[str, str], eval_nodes: Mapping[str, str]) -> None:
        super().__init__()
        # The model is no child, so that the names in a state dict stay the model's.
        vars(self).update(_model=model, _modules=model._modules, _parameters=model._parameters, _buffers=model._buffers)
        self._non_persistent_buffers_set = model._non_persistent_buffers_set
        self.train(model.training)
        self._train_nodes, self._eval_nodes = (
            {_path_and_call(model, node): name for node, name in nodes.items()} for nodes in (train_nodes, eval_nodes)
        )

    def forward(self, *args: object, **kwargs: object) -> dict[str, Any]:
        wanted, calls = self._train_nodes if self.training else self._eval_nodes, Counter[str]()
        found: dict[str, Any] = {}
        caller = threading.get_ident()

        def keep(path: str, _module: nn.Module, _inputs: object, output: object) -> None:
            if threading.get_ident() != caller:
                return
            if (name := wanted.get((path, calls[path]))) is not None:
                found[name] = output
                if len(found) == len(wanted):
                    raise _AllFound
            calls[path] += 1

        with ExitStack() as hooks, suppress(_AllFound):
            hooks.callback(setattr, self._model, "training", self._model.training)
            self._model.training = self.training
            for path in {path for path, _ in wanted}:
                hooks.callback(self._model.get_submodule(path).register_forward_hook(partial(keep, path)).remove)
            self._model.forward(*args, **kwargs)
        if absent := [name for name in wanted.values() if name not in found]:
            raise ValueError(f"The model has run without calling the modules for {', '.join(absent)}.")
        return found


def _refuse_tracing(tracer_kwargs: Mapping[str, object] | None, concrete_args: Mapping[str, object] | None) -> None:
    if concrete_args or set(tracer_kwargs or ()) - {"leaf_modules", "autowrap_functions", "autowrap_modules"}:
        raise UnsupportedError(
            "pangrad extracts features without tracing, so it takes no concrete_args or tracer options."
        )


@public(hints=("suppress_diff_warning",))
def create_feature_extractor(
    model: nn.Module, return_nodes: Nodes | None = None, train_return_nodes: Nodes | None = None,
    eval_return_nodes: Nodes | None = None, tracer_kwargs: Mapping[str, object] | None = None,
    suppress_diff_warning: bool = False, concrete_args: Mapping[str, object] | None = None,
) -> FeatureExtractor:  # fmt: skip
    """A module that gives the outputs of `return_nodes`, or of one set of nodes while it trains and another after."""
    _refuse_tracing(tracer_kwargs, concrete_args)
    apart = (train_return_nodes, eval_return_nodes)
    if apart != (None, None) if return_nodes is not None else None in apart:
        raise ValueError("Give either return_nodes, or both train_return_nodes and eval_return_nodes.")
    return FeatureExtractor(model, *(_named(nodes or return_nodes or ()) for nodes in apart))


def _named(nodes: Nodes) -> dict[str, str]:
    return {str(node): str(nodes[node] if isinstance(nodes, Mapping) else node) for node in nodes}


@public(hints=("suppress_diff_warning",))
def get_graph_node_names(
    model: nn.Module, tracer_kwargs: Mapping[str, object] | None = None, suppress_diff_warning: bool = False,
    concrete_args: Mapping[str, object] | None = None,
) -> tuple[list[str], list[str]]:  # fmt: skip
    """The innermost modules, for training and for evaluation, in the order of their definition."""
    _refuse_tracing(tracer_kwargs, concrete_args)
    names = [path for path, module in model.named_modules() if path and not any(True for _ in module.children())]
    return names, list(names)
