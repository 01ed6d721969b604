"""From a function to its syntax tree, and from the rewritten tree back to a function."""

from __future__ import annotations

import ast
import copy
import inspect
import linecache
import types
from functools import lru_cache
from typing import Any, TypeAlias

from pangrad.dialects.tensorflow.autograph._rewriting import RUNTIME, rewrite

Definition: TypeAlias = ast.FunctionDef | ast.Lambda
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_NAME = "ag_function"


def rewritten(function: types.FunctionType, runtime: object) -> types.FunctionType:
    """A function with the same globals, closure and defaults; or `function` itself if it has no source."""
    original = function.__code__
    code = _compiled(original, original.co_filename)
    if code is None:
        return function
    cells = dict(zip(original.co_freevars, function.__closure__ or (), strict=True))
    cells[RUNTIME] = types.CellType(runtime)
    closure = tuple(cells[name] for name in code.co_freevars)
    result = types.FunctionType(code, function.__globals__, function.__name__, function.__defaults__, closure)
    result.__kwdefaults__ = function.__kwdefaults__
    return result


def rewritten_tree(code: types.CodeType, filename: str) -> ast.FunctionDef | None:
    node = None if code.co_flags & _SUSPENDS else _definition(code, _parsed("".join(linecache.getlines(filename))))
    if node is None:
        return None
    node = copy.deepcopy(node)
    body = [ast.copy_location(ast.Return(node.body), node)] if isinstance(node, ast.Lambda) else node.body
    definition: Any = ast.parse(f"def {_NAME}(): pass").body[0]
    definition.args, definition.body = node.args, body
    rewrite(ast.copy_location(definition, node))
    return definition


@lru_cache(maxsize=1024)
def _compiled(code: types.CodeType, filename: str) -> types.CodeType | None:
    if (definition := rewritten_tree(code, filename)) is None:
        return None

    # Around it stand the variables of its closure, and its class, which decides how private names are mangled.
    owner = _class_name(code)
    outer: Any = ast.parse(f"def outer({', '.join({RUNTIME, *code.co_freevars})}): pass")
    outer.body[0].body = [definition]
    if owner:
        scope: Any = ast.parse(f"class {owner}: pass").body[0]
        scope.body, outer.body[0].body = [definition], [*ast.parse(_keep_global(owner, code)).body, scope]
    module = compile(ast.fix_missing_locations(outer), filename, "exec", dont_inherit=True)
    return _find(module).replace(co_name=code.co_name, co_qualname=code.co_qualname)


def _class_name(code: types.CodeType) -> str | None:
    parts = code.co_qualname.split(".")
    pairs = zip(parts, parts[1:], strict=False)  # noqa: RUF007
    return next((name for name, inner in reversed(list(pairs)) if name.isidentifier() and inner != "<locals>"), None)


def _keep_global(owner: str, code: types.CodeType) -> str:
    return "" if owner in code.co_freevars else f"global {owner}"


def _find(code: types.CodeType) -> types.CodeType:
    while code.co_name != _NAME:
        code = [item for item in code.co_consts if isinstance(item, types.CodeType)][-1]
    return code


@lru_cache(maxsize=16)
def _parsed(source: str) -> dict[int, list[Definition]]:
    """The functions and lambdas of a file, by their first lines."""
    found: dict[int, list[Definition]] = {}
    try:
        tree = ast.parse(source)
    except SyntaxError:  # the file has changed since it was imported
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            found.setdefault([*getattr(node, "decorator_list", ()), node][0].lineno, []).append(node)
    return found


def _definition(code: types.CodeType, functions: dict[int, list[Definition]]) -> Definition | None:
    named = [
        node for node in functions.get(code.co_firstlineno, ()) if getattr(node, "name", "<lambda>") == code.co_name
    ]
    if len(named) > 1:  # lambdas on one line: the innermost whose body holds all the code
        spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if a and (c or d)]
        named = [node for node in named if spans and all(_holds(node.body, *span) for span in spans)]
    return named[-1] if named else None


def _holds(node: Any, start: tuple[object, ...], end: tuple[object, ...]) -> bool:
    return bool((node.lineno, node.col_offset) <= start and end <= (node.end_lineno, node.end_col_offset))
