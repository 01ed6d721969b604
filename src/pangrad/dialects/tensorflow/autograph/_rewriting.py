"""Turns a function's control flow into calls of `_statements`, with each block as a nested function.

First `break`, `continue` and `return` become assignments to flags, and what follows them goes under an `if`.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

RUNTIME = "ag_runtime"
FLAG = "ag_jump"  # starts the name of each flag
RESULT, RETURNED = "ag_result", FLAG + "_returned"
_ACCESSOR = """
def {function}(ag_action, ag_value=None):
    {scope}
    if ag_action == "get":
        return {path}
    if ag_action == "set":
        {path} = ag_value
    else:
        del {path}
"""
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)


def rewrite(function: ast.FunctionDef) -> None:
    arguments = function.args
    parameters = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, arguments.vararg, arguments.kwarg]
    for parameter in filter(None, parameters):
        parameter.annotation = None
    arguments.defaults, arguments.kw_defaults = [], [None] * len(arguments.kwonlyargs)  # the function keeps its own

    early = any(isinstance(node, ast.Return) and node is not function.body[-1] for node in _walk(function.body))
    body = _Jumps(early).block(function.body)
    if early:
        start = _parse(f"{RETURNED} = False; {RESULT} = None", function)
        body = [*start, *body, *_parse(f"return {RESULT}", function)]
    declarations = [node for node in _walk(body) if isinstance(node, ast.Global | ast.Nonlocal)]
    outside = {name: type(node).__name__.lower() for node in declarations for name in node.names}
    header = [f"{outside[name]} {name}" for name in outside] + [f"{n}: 0" for n in _assigned(body) if n not in outside]
    blocks = _Blocks(outside, parameters[0].arg if parameters[0] else None)
    function.body = [*_parse("\n".join(header), function), *blocks.block(body)]


def _walk(nodes: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of one scope."""
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES):
            children = ast.iter_child_nodes(node)
            own = getattr(node, "target", None) if isinstance(node, ast.comprehension) else None
            yield from _walk([child for child in children if child is not own])


def _assigned(nodes: Sequence[ast.AST]) -> list[str]:
    names = []
    for node in _walk(nodes):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.append(node.id)
        elif isinstance(node, ast.alias):
            names.append(node.asname or node.name.partition(".")[0])
        elif isinstance(node, (*_SCOPES[:3], ast.ExceptHandler, ast.MatchAs, ast.MatchStar)) and node.name:
            names.append(node.name)
    return list(dict.fromkeys(names))


def _path_names(node: ast.AST) -> list[str] | None:
    """The variables in a path such as `a.b[i]["c"]`, the root first. None if it is some other expression."""
    if isinstance(node, ast.Name):
        return [node.id]
    if not isinstance(node, ast.Attribute | ast.Subscript) or (owner := _path_names(node.value)) is None:
        return None
    if isinstance(node, ast.Attribute):
        return owner
    index = node.slice.operand if isinstance(node.slice, ast.UnaryOp) else node.slice
    found = [[] if isinstance(x, ast.Constant) else _path_names(x) for x in getattr(index, "elts", [index])]
    return None if None in found else owner + [name for names in found for name in names or ()]


def _assigned_paths(nodes: Sequence[ast.AST], *, root_may_change: bool) -> list[str]:
    """The source of each attribute and item that is assigned, and that is the same one throughout the nodes."""
    changing, paths = set(_assigned(nodes)), set()
    for node in _walk(nodes):
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            names = _path_names(node)
            if names and changing.isdisjoint(names[root_may_change:]):
                paths.add(ast.unparse(node))
    return sorted(paths)  # an owner comes before its parts


def _parse(source: str, place: ast.AST, **parts: ast.AST | Sequence[ast.AST]) -> list[ast.stmt]:
    """Statements at the line of `place`. A name among `parts` is replaced by that expression, or those statements."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST | Sequence[ast.AST]:
            return parts.get(node.id, node)

        def visit_Expr(self, node: ast.Expr) -> ast.AST | Sequence[ast.AST]:
            part = parts.get(getattr(node.value, "id", ""))
            return part if isinstance(part, list) else self.generic_visit(node)

    tree = ast.parse(source)
    for node in ast.walk(tree):
        ast.copy_location(node, place)
    return Filler().visit(tree).body


def _expression(source: str, place: ast.AST, **parts: ast.AST) -> ast.expr:
    (statement,) = _parse(source, place, **parts)
    assert isinstance(statement, ast.Expr)
    return statement.value


class _Jumps:
    def __init__(self, returns: bool) -> None:
        self.returns = returns
        self.loops: list[tuple[str, str]] = []  # for each loop, the flags that skip the rest of a turn, and of the loop
        self.numbers = itertools.count()

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        for place, statement in enumerate(statements):
            flag = self.loops[-1][0] if self.loops else RETURNED
            done += (lowered := self._statement(statement))
            if flag in _assigned(lowered) and (rest := statements[place + 1 :]):
                return done + _parse(f"if not {flag}:\n REST", rest[0], REST=self.block(rest))
        return done

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.Return) and self.returns:
            flags = " = ".join([RETURNED, *itertools.chain(*self.loops)])
            return _parse(f"{RESULT} = VALUE; {flags} = True", node, VALUE=node.value or ast.Constant(None))
        if isinstance(node, ast.Break | ast.Continue):
            return _parse(" = ".join([*self.loops[-1][: 1 + isinstance(node, ast.Break)], "True"]), node)
        if isinstance(node, ast.For | ast.While):
            return self._loop(node)
        if not isinstance(node, _SCOPES):
            for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
                for field in ("body", "orelse", "finalbody"):
                    if hasattr(part, field):
                        setattr(part, field, self.block(getattr(part, field)))
            flag = self.loops[-1][0] if self.loops else RETURNED
            if isinstance(node, ast.Try) and node.orelse and flag in _assigned(node.body):
                node.orelse = _parse(f"if not {flag}:\n REST", node, REST=node.orelse)
        return [node]

    def _loop(self, node: Any) -> list[ast.stmt]:
        number = next(self.numbers)
        skip, stop = f"{FLAG}_skip{number}", f"{FLAG}_stop{number}"
        self.loops.append((skip, stop))
        node.body = self.block(node.body)
        self.loops.pop()
        assigned, orelse, node.orelse = _assigned(node.body), self.block(node.orelse), []
        node.options = _loop_options(node.body[0])
        if skip in assigned:
            node.body = _parse(f"{skip} = False", node) + node.body
        if stop not in assigned:
            return [node, *orelse]
        node.stop = stop
        after = _parse(f"if not {stop}:\n REST", node, REST=orelse) if orelse else []
        return [*_parse(f"{stop} = False", node), node, *after]


def _loop_options(first: ast.stmt) -> list[ast.keyword]:
    call = getattr(first, "value", None)
    return call.keywords if isinstance(call, ast.Call) and ast.unparse(call.func).endswith("set_loop_options") else []


class _Blocks(ast.NodeTransformer):
    def __init__(self, outside: dict[str, str], first_parameter: str | None) -> None:
        self.outside, self.first_parameter = outside, first_parameter

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(statements, [])).body  # type: ignore[attr-defined]

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Global | ast.Nonlocal):  # they have moved to the top
            return ast.copy_location(ast.Pass(), node)
        if isinstance(node, ast.AnnAssign):  # a nonlocal name can't be annotated
            node = ast.copy_location(ast.Assign([node.target], node.value) if node.value else ast.Pass(), node)
        return node if isinstance(node, _SCOPES) else super().visit(node)

    def _definitions(self, place: ast.AST, **blocks: list[ast.stmt]) -> tuple[list[ast.stmt], str]:
        """A function for each block, and the source of a dictionary of all that any of them assigns.

        That has None for a local variable, and an accessor for a global one, an attribute or an item.
        """
        statements = [statement for block in blocks.values() for statement in block]
        names = _assigned(statements)
        shared = [name for name in names if self.outside.get(name) == "global"]
        paths = shared + _assigned_paths(statements, root_may_change=isinstance(place, ast.If))
        state = dict.fromkeys(names, "None") | {path: f"ag_place{number}" for number, path in enumerate(paths)}
        scopes = "".join(f" {self.outside.get(name, 'nonlocal')} {name}\n" for name in names)
        definitions = []
        for path in paths:
            scope = f"global {path}" if path in shared else "pass"
            definitions += _parse(_ACCESSOR.format(function=state[path], scope=scope, path=path), place)
        for name, block in blocks.items():
            source = f"def {name}(ag_item=None):\n{scopes} pass\n BLOCK"
            definitions += _parse(source, place, BLOCK=self.block(block))
        return definitions, "{" + ", ".join(f"{name!r}: {accessor}" for name, accessor in state.items()) + "}"

    def visit_If(self, node: ast.If) -> list[ast.stmt]:
        definitions, state = self._definitions(node, ag_yes=node.body, ag_no=node.orelse)
        return definitions + _parse(f"{RUNTIME}.branch(TEST, ag_yes, ag_no, {state})", node, TEST=self.visit(node.test))

    def _loop(self, node: Any, call: str, blocks: dict[str, list[ast.stmt]], **parts: ast.AST) -> list[ast.stmt]:
        options = ast.Dict([ast.Constant(k.arg) for k in node.options], [k.value for k in node.options])
        definitions, state = self._definitions(node, **blocks)
        source = f"{RUNTIME}.{call}, ag_body, {state}, {getattr(node, 'stop', None)!r}, OPTIONS)"
        return definitions + _parse(source, node, OPTIONS=options, **parts)

    def visit_While(self, node: ast.While) -> list[ast.stmt]:
        test: list[ast.stmt] = [ast.copy_location(ast.Return(node.test), node)]
        return self._loop(node, "repeat(ag_test", {"ag_test": test, "ag_body": node.body})

    def visit_For(self, node: ast.For) -> list[ast.stmt]:
        body = _parse("TARGET = ag_item", node, TARGET=node.target) + node.body
        return self._loop(node, "iterate(ITEMS", {"ag_body": body}, ITEMS=self.visit(node.iter))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if getattr(node.func, "id", None) == "super" and not node.args and self.first_parameter:
            return _expression(f"super(__class__, {self.first_parameter})", node)
        node.func = _expression(f"{RUNTIME}.callee(FUNCTION)", node, FUNCTION=node.func)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        return _expression(f"{RUNTIME}.negation(X)", node, X=node.operand) if isinstance(node.op, ast.Not) else node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        if _assigned([node]):  # in a lambda, `:=` would assign to another variable
            return node
        result, name = node.values[-1], "both" if isinstance(node.op, ast.And) else "either"
        for value in reversed(node.values[:-1]):
            result = _expression(f"{RUNTIME}.{name}(A, lambda: B)", node, A=value, B=result)
        return result

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """`a < x < b` is `a < x and x < b`, where reading `x` twice does no harm."""
        if len(node.ops) == 1 or not all(map(_path_names, node.comparators[:-1])):
            return self.generic_visit(node)
        links = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        parts: list[ast.expr] = [ast.copy_location(ast.Compare(a, [test], [b]), node) for a, test, b in links]
        return self.visit(ast.copy_location(ast.BoolOp(ast.And(), parts), node))

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        if _assigned([node]):
            return node
        return _expression(f"{RUNTIME}.choice(T, lambda: A, lambda: B)", node, T=node.test, A=node.body, B=node.orelse)
