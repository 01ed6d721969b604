"""Pictures of graphs, by Graphviz."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from pangrad.core.extras import import_extra
from pangrad.dialects.nnabla._passes import Plan
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.parameter import names_of_parameters

__all__ = ["SimpleGraph"]

_COLOURS = {"Conv": "lightskyblue", "Affine": "salmon", "Norm": "orange", "ReLU": "palegreen", "Pool": "paleturquoise"}


class SimpleGraph:
    """Functions as boxes and variables as ovals; with `verbose`, their arguments and shapes too."""

    def __init__(
        self, format: str = "png", verbose: bool = False, fname_color_map: Mapping[str, str] | None = None,
        vname_color_map: Mapping[str, str] | None = None,
    ) -> None:  # fmt: skip
        self._format, self._verbose = format, verbose
        self._function_colours, self._variable_colours = fname_color_map, vname_color_map or {}

    def save(self, vleaf: Variable, fpath: str, cleanup: bool = False, format: str | None = None) -> None:
        """Write the picture at `fpath` plus the format's suffix, and unless `cleanup` its source at `fpath`."""
        self.create_graphviz_digraph(vleaf, None, format).render(fpath, cleanup=cleanup)

    def view(
        self, vleaf: Variable, fpath: str | None = None, cleanup: bool = True, format: str | None = None,
        params: Mapping[str, Variable] | None = None,
    ) -> None:  # fmt: skip
        """Open the picture in the system's viewer."""
        self.create_graphviz_digraph(vleaf, params, format).view(fpath, cleanup=cleanup)

    def create_graphviz_digraph(
        self, vleaf: Variable, params: Mapping[str, Variable] | None = None, format: str | None = None
    ) -> Any:
        graphviz = import_extra("graphviz", "diagrams", "A picture of a graph")
        names = names_of_parameters() if params is None else {param: name for name, param in params.items()}
        graph = graphviz.Digraph(format=format or self._format, node_attr={"style": "filled"})
        nodes: dict[object, str] = {}

        def node(key: object, title: str, details: object, **style: str) -> str:
            if key not in nodes:
                nodes[key] = str(len(nodes))
                label = f"{title}\n{details}" if self._verbose else title
                graph.node(nodes[key], graphviz.escape(label.strip()), **style)
            return nodes[key]

        def oval(x: Variable) -> str:
            colour = "pink" if x in names else self._variable_colours.get(x.name, "lightgray")
            title = os.path.basename(names[x]) if x in names else x.name or "h"
            return node(x, title, x.shape, fillcolor=colour, color="black" if x.need_grad else colour)

        for f in Plan([vleaf]).functions:
            scope = next((os.path.dirname(names[x]) for x in f.inputs if x in names), "")
            arguments = "\n".join(f"{name}={value}" for name, value in f.arguments.items())
            box = node(f, f"{f.name}\n{scope}".strip(), arguments, shape="box", fillcolor=self._colour_of(f.name))
            graph.edges([*((oval(x), box) for x in f.inputs), *((box, oval(y)) for y in f.outputs)])
        return graph

    def _colour_of(self, function: str) -> str:
        if self._function_colours is not None:
            return self._function_colours.get(function, "lightgray")
        return next((colour for word, colour in _COLOURS.items() if word in function), "lightgray")
