"""The base of `tf.layers`: a Keras layer whose variables come from `get_variable`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, InitializerLike, Sizes, TensorFunction
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, get_collection_ref
from pangrad.dialects.tensorflow._sessions.scopes import Scope, variable_scope
from pangrad.dialects.tensorflow.compat.v1._variables import get_variable
from pangrad.dialects.tensorflow.keras import _layer
from pangrad.dialects.tensorflow.keras._state import snake_case

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow._sessions.scopes import Reuse


class Layer(_layer.Layer):
    """A layer that makes its variables in a variable scope, and puts its updates and losses in collections."""

    _scope: Any = None
    _casts_inputs = False

    def __init__(
        self, trainable: bool = True, name: str | None = None, dtype: DTypeLike | None = None, *,
        _scope: Scope | None = None, _reuse: Reuse | None = None, **kwargs: Any,
    ) -> None:  # fmt: skip
        name = getattr(name, "name", name)
        super().__init__(trainable=trainable, name=name, dtype=dtype, **kwargs)
        self._base_name, self._reuse = name or snake_case(type(self).__name__), _reuse
        self._dtype = dtype and self._dtype
        if _scope:
            with variable_scope(_scope) as self._scope:
                pass

    @property
    def scope_name(self) -> str:
        if self._scope is None:
            raise ValueError(f"The layer {self.name!r} has no scope until it is used.")
        return str(self._scope.name)

    def _settle_scope(self, scope: Scope | None = None) -> None:
        if self._scope is None:
            with variable_scope(scope or (self._base_name if self._reuse else None), self._base_name) as self._scope:
                pass

    def _call_scope(self) -> str:
        return self._scope.original_name_scope or self._base_name

    def __call__(self, *args: Any, scope: Scope | None = None, **kwargs: Any) -> Any:
        self._settle_scope(scope)
        updates = len(self._updates)
        with variable_scope(self._scope, reuse=self.built or self._reuse, auxiliary_name_scope=False):
            outputs = super().__call__(*args, **kwargs)
        if not tf.executing_eagerly():
            get_collection_ref(GraphKeys.UPDATE_OPS).extend(self._updates[updates:])
            get_collection_ref(GraphKeys.REGULARIZATION_LOSSES).extend(self._call_losses)
        return outputs

    def _infer(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        self._settle_scope()
        return super()._infer(args, kwargs)

    def add_weight(  # type: ignore[override]
        self, name: str, shape: Sizes, dtype: DTypeLike | None = None, initializer: InitializerLike | None = None,
        regularizer: TensorFunction | None = None, trainable: bool | None = None,
        constraint: TensorFunction | None = None, **options: Any,
    ) -> Variable:  # fmt: skip
        given = initializer  # None leaves the choice to the scope

        def getter(initializer: InitializerLike, trainable: bool, **arguments: Any) -> Variable:
            initializer, trainable = None if given is None else initializer, trainable and self._trainable
            return get_variable(initializer=initializer, regularizer=regularizer, trainable=trainable, **arguments)

        self._settle_scope()
        with variable_scope(self._scope, reuse=self._reuse, auxiliary_name_scope=False):
            return super().add_weight(
                name, shape, dtype, initializer, regularizer, trainable, constraint, getter=getter, **options
            )
