"""The one way to declare a public function.

    @public(method=True, in_place=True)
    def lerp(input: Tensor, end: Tensor, weight: Tensor | float) -> Tensor:
        '''The point that lies `weight` of the way from `input` to `end`.'''
        return composites.lerp(input, end, weight)

    absolute = public.alias("absolute", abs)

A dialect makes one `Public`, whose door adds what its framework adds to every function.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from types import FunctionType
from typing import Any, Generic, Literal, TypeVar, cast, overload

from pangrad.core.tensor import BaseTensor
from pangrad.ops import inplace

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
Traits = TypeVar("Traits")  # what a dialect's door must know of a function, beyond its body


@dataclass(slots=True)
class Declaration(Generic[Traits]):
    """What a door is given. The function that it returns keeps this as its `declaration`."""

    name: str
    body: Function
    traits: Traits | None
    hints: tuple[str, ...]  # parameters that can't change a result, and so may go unread
    keywords: Collection[str]  # that the door takes, besides the body's
    method: bool
    in_place: bool
    form: Literal["function", "method", "in place"] = "function"


def declaration_of(function: object) -> Declaration[Any] | None:
    return vars(function).get("declaration") if isinstance(function, FunctionType) else None


@dataclass(frozen=True)
class Public(Generic[Traits]):
    """A decorator. `door` makes the function that users call; without one, that is the body itself.

    The door takes `keywords` for every function. Methods go to the class `tensor`. With a `module`, functions report
    that path of the original's as theirs, in pickles too.
    """

    door: Callable[[Declaration[Traits]], Function] | None = None
    keywords: Collection[str] = ()
    tensor: type | None = None
    module: str | None = None

    @overload
    def __call__(self, body: F, /) -> F: ...
    @overload
    def __call__(
        self, traits: Traits | None = None, /, *, hints: tuple[str, ...] = (), method: bool = False,
        in_place: bool = False, name: str | None = None, doc: str | None = None,
    ) -> Callable[[F], F]: ...  # fmt: skip

    def __call__(
        self, traits: Any = None, /, *, hints: tuple[str, ...] = (), method: bool = False, in_place: bool = False,
        name: str | None = None, doc: str | None = None,
    ) -> Any:  # fmt: skip
        """Declare a function. It is also a `method` of tensors, and with `in_place` so is its name with an underscore.

        Every parameter that isn't among the `hints` must be read. A family of look-alikes that share the code of a
        body gives each its `name` and `doc`; so does a `def` that can't bear its public name.
        """
        if isinstance(traits, FunctionType):
            return self()(traits)

        def declare(body: F) -> F:
            if doc is not None:
                body.__doc__ = doc
            declared = Declaration(name or body.__name__, body, traits, hints, self.keywords, method, in_place)
            return cast(F, self._with_methods(declared))

        return declare

    def method(
        self, traits: Traits | None = None, /, *, hints: tuple[str, ...] = (), in_place: bool = False,
        name: str | None = None, doc: str | None = None,
    ) -> Callable[[F], F]:  # fmt: skip
        """Declare a method of tensors that is no function, or whose arguments differ from the function's."""

        def declare(body: F) -> F:
            if doc is not None:
                body.__doc__ = doc
            declared = Declaration(name or body.__name__, body, traits, hints, self.keywords, True, in_place, "method")
            return cast(F, self._with_methods(declared))

        return declare

    def alias(self, name: str, function: F, *, method: bool | None = None, in_place: bool | None = None) -> F:
        """Another name for a declared function, with the same methods unless that is said otherwise."""
        known = vars(function)["declaration"]
        method, in_place = known.method if method is None else method, known.in_place if in_place is None else in_place
        return cast(F, self._with_methods(dataclasses.replace(known, name=name, method=method, in_place=in_place)))

    def in_place(self, function: F) -> F:
        """A declared function's in-place form, as a function too: `relu_ = public.in_place(relu)`."""
        return cast(F, self._built(_writing_back(vars(function)["declaration"])))

    def reporting(self, module: str) -> Public[Traits]:
        """The same decorator, for the functions of another of the original's modules."""
        return dataclasses.replace(self, module=module)

    def _with_methods(self, declared: Declaration[Traits]) -> Function:
        function = self._built(declared)
        if declared.method:
            as_method = function if declared.form == "method" else self._built(_as(declared, "method"))
            self._attach(as_method)
        if declared.in_place:
            self._attach(self._built(_writing_back(declared)))
        return function

    def _attach(self, method: Function) -> None:
        if self.tensor is None:
            raise TypeError(f"{method.__name__} can't be a method, since this decorator knows no tensor class.")
        method.__qualname__ = f"{self.tensor.__name__}.{method.__name__}"
        method.__module__ = self.tensor.__module__
        setattr(self.tensor, method.__name__, method)

    def _built(self, declared: Declaration[Traits]) -> Function:
        body = declared.body
        function = self.door(declared) if self.door else body
        if function is body and declaration_of(body):  # a second name needs a function of its own
            function = _twin(cast(FunctionType, body))
        if function is not body:
            function.__doc__, function.__module__ = body.__doc__, body.__module__
            vars(function)["__wrapped__"] = body
        function.__qualname__ = body.__qualname__ if declared.name == body.__name__ else declared.name
        function.__name__ = declared.name
        if self.module and "." not in function.__qualname__:
            function.__module__ = self.module
        vars(function)["declaration"] = declared
        return function


def _as(declared: Declaration[Traits], form: Literal["method", "in place"]) -> Declaration[Traits]:
    return dataclasses.replace(declared, form=form)


def _writing_back(declared: Declaration[Traits]) -> Declaration[Traits]:
    body, changed = declared.body, _as(declared, "in place")

    def write_back(*args: Any, **kwargs: Any) -> BaseTensor:
        if not args:
            args = (kwargs.pop(next(iter(inspect.signature(body).parameters))),)
        return inplace(body, *args, **kwargs)

    write_back.__doc__ = f"`{declared.name}`, with the result written into the first argument."
    write_back.__module__ = body.__module__
    vars(write_back)["__wrapped__"] = body
    changed.name, changed.body = f"{declared.name}_", write_back
    return changed


def _twin(body: FunctionType) -> FunctionType:
    twin = FunctionType(body.__code__, body.__globals__, body.__name__, body.__defaults__, body.__closure__)
    twin.__kwdefaults__ = body.__kwdefaults__
    return twin


def hints(*parameters: str) -> Callable[[F], F]:
    """Declare that these parameters of a method can't change a result, and so may go unread."""

    def declare(method: F) -> F:
        vars(method)["hints"] = parameters
        return method

    return declare


public = Public[None]()  # for functions to which their framework adds nothing
