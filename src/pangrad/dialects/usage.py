"""Follow a program's imports through its syntax tree, to the framework names and keywords that dialects lack."""

from __future__ import annotations

import ast
import inspect
from collections import ChainMap, deque
from collections.abc import Iterable
from types import ModuleType
from typing import Any, NamedTuple

from pangrad.core.errors import DataError
from pangrad.dialects.finder import load
from pangrad.dialects.kit import declaration_of
from pangrad.dialects.modules import supported_names
from pangrad.dialects.names import TF1_PATH, in_tf1, is_framework, nearest, unsupported_message
from pangrad.dialects.placeholders import Placeholder
from pangrad.dialects.sources import Cell


class Use(NamedTuple):
    place: str
    line: int
    name: str
    message: str


class _Known(NamedTuple):
    """An object of a dialect, and the path by which the program reached it."""

    path: str
    value: Any


_Scope = ChainMap[str, _Known | None]  # None is anything that isn't a dialect's
_Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def unsupported_uses(cells: list[Cell], *, tf1: bool = False) -> list[Use]:
    """In order of place. The cells share their variables."""
    walker = _Walker(tf1)
    try:
        for walker.place, tree in cells:
            walker.visit(tree)
        walker.visit_function_bodies()
    except RecursionError:
        raise DataError(f"{walker.place}: not checked, since its code nests too deeply.") from None
    order = {cell.place: index for index, cell in enumerate(cells)}
    return sorted(walker.uses, key=lambda use: (order[use.place], use))


def uses_of_tf1(cells: list[Cell], unsupported: list[Use]) -> list[Use]:
    """Those of the `unsupported` uses that `--tf1` would mend."""
    suspects = [use for use in unsupported if use.name.startswith("tensorflow.")]
    remaining = {(use.place, use.line, use.name) for use in unsupported_uses(cells, tf1=True)} if suspects else set()
    return [use for use in suspects if (use.place, use.line, use.name) not in remaining]


def keywords_of(callable_: object) -> set[str] | None:
    """The keywords that a function or class takes; None if it may take any."""
    try:
        parameters = inspect.signature(callable_).parameters.values()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    named = {each.name for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)}
    declared = declaration_of(callable_)
    return named | set(declared.keywords if declared else ())


class _Walker(ast.NodeVisitor):
    """Visits code in the order in which it would run. Visiting an expression gives what it is known to be, or None."""

    def __init__(self, tf1: bool) -> None:
        self.tf1 = tf1
        self.place = ""
        self.uses: set[Use] = set()
        self.scope: _Scope = ChainMap()
        self.around_class: _Scope | None = None  # methods don't see their class's variables
        self.functions: deque[tuple[str, _Scope, _Function]] = deque()

    def visit_function_bodies(self) -> None:
        """These come last, since a function sees imports that stand below it."""
        while self.functions:
            self.place, outer, function = self.functions.popleft()
            parameters = (node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg))
            self.scope = outer.new_child(dict.fromkeys(parameters))
            self._visit_all(function.body if isinstance(function.body, list) else [function.body])

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module = self._module(alias.name, alias.lineno)
            root = alias.name.partition(".")[0]
            self.scope[alias.asname or root] = module if alias.asname else self._module(root, alias.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = self._module(node.module, node.lineno) if node.module and not node.level else None
        for alias in node.names:
            if alias.name != "*":
                self.scope[alias.asname or alias.name] = self._member(module, alias.name, alias.lineno)
            elif module:
                for name in supported_names(module.value):
                    self.scope[name] = self._member(module, name, alias.lineno)

    def visit_Name(self, node: ast.Name) -> _Known | None:
        if not isinstance(node.ctx, ast.Load):
            self.scope[node.id] = None
        return self.scope.get(node.id)

    def visit_Attribute(self, node: ast.Attribute) -> _Known | None:
        owner = self.visit(node.value)
        return self._member(owner, node.attr, node.lineno) if isinstance(node.ctx, ast.Load) else None

    def visit_Call(self, node: ast.Call) -> None:
        called = self.visit(node.func)
        self._visit_all([*node.args, *node.keywords])
        if called is None or not node.keywords or (taken := keywords_of(called.value)) is None:
            return
        for keyword in node.keywords:
            if keyword.arg is not None and keyword.arg not in taken:
                near = nearest(keyword.arg, frozenset(taken))
                message = f"{called.path} takes no argument {keyword.arg!r} in pangrad."
                hint = f" The nearest is {near!r}." if near else ""
                self.uses.add(Use(self.place, keyword.lineno, f"{called.path}({keyword.arg}=)", message + hint))

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign | ast.NamedExpr) -> None:
        value = self.visit(node.value) if node.value else None
        if isinstance(node, ast.AnnAssign):
            self.visit(node.annotation)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            self.visit(target)
            if isinstance(target, ast.Name):
                self.scope[target.id] = value

    def visit_FunctionDef(self, node: _Function) -> None:
        self.visit(node.args)
        if not isinstance(node, ast.Lambda):
            self._visit_all([*node.decorator_list, node.returns])
            self.scope[node.name] = None
        self.functions.append((self.place, self.scope if self.around_class is None else self.around_class, node))

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        self._visit_all([*node.decorator_list, *node.bases, *node.keywords])
        scope, around_class = self.scope, self.around_class
        self.scope, self.around_class = scope.new_child(), scope if around_class is None else around_class
        self._visit_all(node.body)
        self.scope, self.around_class = scope, around_class
        self.scope[node.name] = None

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp) -> None:
        self.scope = self.scope.new_child()
        for loop in node.generators:
            self._visit_all([loop.iter, loop.target, *loop.ifs])
        self._visit_all([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt])
        self.scope = self.scope.parents

    def visit_For(self, node: ast.For) -> None:
        self._visit_all([node.iter, node.target, *node.body, *node.orelse])

    def visit_Try(self, node: ast.Try) -> None:
        self._visit_all(node.body)
        # `except ImportError: torch = None` must not hide the import.
        imported = {name: known for name, known in self.scope.maps[0].items() if known}
        self._visit_all(node.handlers)
        self.scope.update(imported)
        self._visit_all([*node.orelse, *node.finalbody])

    visit_AnnAssign = visit_NamedExpr = visit_Assign
    visit_AsyncFunctionDef = visit_Lambda = visit_FunctionDef
    visit_SetComp = visit_GeneratorExp = visit_DictComp = visit_ListComp

    def _visit_all(self, nodes: Iterable[ast.AST | None]) -> None:
        for node in filter(None, nodes):
            self.visit(node)

    def _module(self, path: str, line: int) -> _Known | None:
        if not is_framework(path):
            return None
        try:
            return _Known(path, load(in_tf1(path) if self.tf1 else path))
        except ModuleNotFoundError as error:
            name, message = error.name or path, str(error)
            if self.tf1:
                name, message = (text.replace(TF1_PATH, "tensorflow") for text in (name, message))
            self.uses.add(Use(self.place, line, name, message))
            return None

    def _member(self, owner: _Known | None, name: str, line: int) -> _Known | None:
        if owner is None or not isinstance(owner.value, ModuleType | type):
            return None
        path = f"{owner.path}.{name}"
        if hasattr(owner.value, name) and not isinstance(getattr(owner.value, name), Placeholder):
            return _Known(path, getattr(owner.value, name))
        supported = supported_names(owner.value) if isinstance(owner.value, ModuleType) else dir(owner.value)
        self.uses.add(Use(self.place, line, path, unsupported_message(owner.path, name, supported)))
        return None
