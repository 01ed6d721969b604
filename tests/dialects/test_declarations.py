"""Every dialect declares its names in one plain way. The rules are in docs/architecture.md."""

import ast
import importlib
import inspect
import re
from functools import cache, partial, reduce
from pathlib import Path

import pytest
from tables import rows

from pangrad import dialects
from pangrad.dialects import coverage, finder, kit, names

SOURCES, TESTS = Path(dialects.__file__).parent, Path(__file__).parents[1]
FOLDERS = [name for name in names.import_names() if (SOURCES / name).is_dir()]
TABLES = {"PyTorch": ["torch"], "Paddle": ["paddle", "paddle1"], "TensorFlow": ["tensorflow", "tensorflow1"]}
COMPUTING = {"__init__", "__new__", "__call__", "forward", "call", "construct"}  # must read all, though they override


@cache
def trees(folder):
    return {path: ast.parse(path.read_text("utf-8")) for path in sorted((SOURCES / folder).rglob("*.py"))}


def report(findings):
    assert not findings, f"{len(findings)} found:\n" + "\n".join(findings)


def is_spelled(node):
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mod))


def hiding_of(node):
    """How this node keeps a name from grep, if it does."""
    match node:
        case ast.Call(func=ast.Name(id="globals")):
            return "globals()"
        case ast.Call(func=ast.Name(id="type"), args=[_, _, _]):
            return "a class made by type()"
        case ast.Call(func=ast.Name(id="getattr" | "setattr"), args=[_, name, *_]) if is_spelled(name):
            return "a name joined by spelling"
        case ast.Call(func=ast.Attribute(attr="split", value=ast.Constant()), args=[]):
            return "names in a string"
        case ast.Call(func=ast.Attribute(attr="split", value=ast.Name(id=name)), args=[]) if name.isupper():
            return "names in a string"
        case ast.ImportFrom(names=[ast.alias(name="*")]):
            return "import *"


@pytest.mark.parametrize("folder", FOLDERS)
def test_names_stand_whole_in_the_source(folder):
    report([
        f"{path.relative_to(SOURCES)}:{node.lineno}: {how}"
        for path, tree in trees(folder).items()
        for node in ast.walk(tree)
        if (how := hiding_of(node))
    ])  # fmt: skip


@pytest.mark.parametrize("folder", FOLDERS)
def test_storages_are_left_to_the_engine(folder):
    report([
        f"{path.relative_to(SOURCES)}:{node.lineno}"
        for path, tree in trees(folder).items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute) and node.attr == "_storage"
    ])  # fmt: skip


def declared_hints(function):
    found = []
    for call in (decorator for decorator in function.decorator_list if isinstance(decorator, ast.Call)):
        found += call.args if ast.unparse(call.func) == "hints" else []
        found += [name for keyword in call.keywords if keyword.arg == "hints" for name in keyword.value.elts]
    return {name.value for name in found}


def unread_parameters(function):
    """Those with a leading underscore are no part of a public signature, and a function that only raises reads none."""
    body = function.body[1:] if ast.get_docstring(function) else function.body
    read = {node.id for line in body for node in ast.walk(line) if isinstance(node, ast.Name)}
    if (len(body) == 1 and isinstance(body[0], ast.Raise)) or "locals" in read:
        return set()
    if [ast.unparse(line) for line in body] == ["..."]:
        return set()
    given = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg) and node.arg[0] != "_"}
    return given - read - {"self", "cls", "name"}


def is_called_by_protocol(path, cls, method):
    """Whether its parameters are not its own choice: it is a special method, an empty hook, or overrides another."""
    if method.name in COMPUTING:
        return False
    if method.name.startswith("__") or (method.name.startswith(("on_", "before_", "after_")) and len(method.body) == 1):
        return True
    module = ".".join(("pangrad.dialects", *path.relative_to(SOURCES).with_suffix("").parts)).removesuffix(".__init__")
    owner = vars(importlib.import_module(module)).get(cls.name)
    if not isinstance(owner, type):
        return False
    relatives = [*owner.__mro__[1:], *owner.__subclasses__()]
    return any(method.name in vars(relative) for relative in relatives)


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_parameter_is_read_or_declared_a_hint(folder):
    findings = []
    for path, tree in trees(folder).items():
        owners = {member: cls for cls in ast.walk(tree) if isinstance(cls, ast.ClassDef) for member in cls.body}
        for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
            unread, hints = unread_parameters(function), declared_hints(function)
            unknown = hints - {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
            if function in owners and unread - hints and is_called_by_protocol(path, owners[function], function):
                continue
            if wrong := unread - hints | unknown:
                findings.append(f"{path.relative_to(SOURCES)}:{function.lineno}: {function.name}: {sorted(wrong)}")
    report(findings)


@cache
def public_callables(framework):
    """Each by its shortest path. What a dialect passes on from another library is left out."""
    found = {}
    for path, module in coverage.find_modules(names.FRAMEWORKS[framework]).items():
        for name in coverage.supported_names(module):
            value = getattr(module, name)
            home = getattr(value.func if isinstance(value, partial) else value, "__module__", None) or ""
            ours = home.startswith("pangrad.") or names.is_framework(home)
            if ours and (inspect.isroutine(value) or isinstance(value, type | partial)):
                found.setdefault(id(value), (f"{path}.{name}", value))
    return dict(found.values())


@pytest.mark.parametrize("framework", names.FRAMEWORKS)
def test_every_public_function_is_declared_and_every_name_described(framework):
    findings = []
    for path, value in public_callables(framework).items():
        if not isinstance(value, type) and not kit.declaration_of(value):
            findings.append(f"{path} is not declared")
        elif not value.__doc__:
            findings.append(f"{path} has no docstring")
    report(findings)


def resolved(dotted, imported, tf1):
    root, *rest = dotted.split(".")
    root, *path = [*imported.get(root, root).split("."), *rest]
    if names.is_framework(root):
        return reduce(
            lambda owner, name: getattr(owner, name, None), path, finder.load(names.in_tf1(root) if tf1 else root)
        )


def named_in(table):
    """The objects that a table's code names, and those that its comments leave to a test which names them too."""
    text, imported = table.read_text("utf-8"), {}
    tree = ast.parse(text)
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {name.asname or name.name: prefix + name.name for name in node.names}
    used = [ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute | ast.Name)]
    for listed, test in re.findall(r"^# ([\w., ]+): tests/(\S+)$", text, re.MULTILINE):
        words = set(re.findall(r"\w+", (TESTS / test).read_text("utf-8")))
        used += [name for name in listed.split(", ") if name.rpartition(".")[2] in words]
    return [resolved(name, imported, table.parent.name == "tensorflow1") for name in set(used)]


def body_of(function):
    """Aliases share one row; an in-place form has a body of its own."""
    declared = kit.declaration_of(function)
    return id(declared.body if declared else function)


@pytest.mark.parametrize("framework", names.FRAMEWORKS)
def test_every_public_function_has_a_row(framework):
    folders = TABLES.get(framework, [framework.lower()])
    tables = [table for folder in folders for table in (rows.HERE / folder).glob("*.py")]
    covered = {body_of(value) for table in tables for value in named_in(table)}
    functions = {path: value for path, value in public_callables(framework).items() if not isinstance(value, type)}
    report([path for path, value in functions.items() if body_of(value) not in covered])
