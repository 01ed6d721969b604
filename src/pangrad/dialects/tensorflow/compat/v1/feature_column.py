"""`tf.feature_column` of 1.x: functions that make their variables in the current scope."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow import feature_column as _version_2
from pangrad.dialects.tensorflow._framework.annotations import (
    DTypeLike,
    InitializerLike,
    PathLike,
    Sizes,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import AUTO_REUSE, variable_scope
from pangrad.dialects.tensorflow.compat.v1._variables import get_variable
from pangrad.dialects.tensorflow.feature_column import shared_embeddings as shared_embedding_columns
from pangrad.dialects.tensorflow.feature_column._categorical import CategoricalColumn
from pangrad.dialects.tensorflow.feature_column._dense import by_name, combined, dense_by_name

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable
    from pangrad.dialects.tensorflow.feature_column._dense import Column

__all__ = ["categorical_column_with_vocabulary_file", "input_layer", "linear_model", "shared_embedding_columns"]


@public
def categorical_column_with_vocabulary_file(
    key: str, vocabulary_file: PathLike, vocabulary_size: int | None = None, num_oov_buckets: int = 0,
    default_value: int | None = None, dtype: DTypeLike = tf.string,
) -> CategoricalColumn:  # fmt: skip
    """A column whose ids are the numbers of lines in a file."""
    return _version_2.categorical_column_with_vocabulary_file(
        key, vocabulary_file, vocabulary_size, dtype, default_value, num_oov_buckets
    )


def _maker(collections: Collection[str] | None, all_trainable: bool, made: list[Variable]) -> Callable[..., Variable]:
    keys = list(dict.fromkeys([*(collections or ()), "variables", "model_variables"]))

    def variable_for(
        owner: str, name: str, shape: Sizes, initializer: InitializerLike, trainable: bool = True
    ) -> Variable:
        name = re.sub(r"[^A-Za-z0-9_./-]", "_", f"{owner}/{name}").lstrip("/")
        made.append(get_variable(name, shape, tf.float32, initializer, None, trainable and all_trainable, keys))
        return made[-1]

    return variable_for


@public
def input_layer(
    features: Mapping[str, TensorLike], feature_columns: Iterable[Column],
    weight_collections: Collection[str] | None = None, trainable: bool = True,
    cols_to_vars: dict[Column | str, list[Variable]] | None = None,
    cols_to_output_tensors: dict[Column, Tensor] | None = None,
) -> Tensor:  # fmt: skip
    """One matrix from the dense columns of these features, in the order of the columns' names."""
    outputs, variables = {}, {}
    with variable_scope(None, "input_layer") as scope, variable_scope(scope, reuse=AUTO_REUSE):
        for column in dense_by_name(feature_columns):
            made = variables[column] = list[Any]()
            outputs[column] = column.dense(features, _maker(weight_collections, trainable, made))
    for wanted, found in ((cols_to_vars, variables), (cols_to_output_tensors, outputs)):
        if wanted is not None:
            wanted.update(found)
    return tf.concat(list(outputs.values()), 1)


@public
def linear_model(
    features: Mapping[str, TensorLike], feature_columns: Iterable[Column], units: int = 1, sparse_combiner: str = "sum",
    weight_collections: Collection[str] | None = None, trainable: bool = True,
    cols_to_vars: dict[Column | str, list[Variable]] | None = None,
) -> Tensor:  # fmt: skip
    """A weighted sum of any feature columns, with `units` outputs and a bias."""
    terms, zeros = [], tf.zeros_initializer()
    variables = {} if cols_to_vars is None else cols_to_vars
    with variable_scope(None, "linear_model") as scope, variable_scope(scope, reuse=AUTO_REUSE):
        for column in by_name(feature_columns):
            variable_for = _maker(weight_collections, trainable, variables.setdefault(column, []))
            if isinstance(column, CategoricalColumn):
                weights = variable_for(column.name, "weights", [column.num_buckets, units], zeros)
                terms.append(combined(weights, column, features, sparse_combiner))
            else:
                values = column.dense(features, variable_for)
                terms.append(values @ variable_for(column.name, "weights", [column.width, units], zeros))
        bias = _maker(weight_collections, trainable, variables.setdefault("bias", []))(
            "", "bias_weights", [units], zeros
        )
    return tf.add_n(terms) + bias
