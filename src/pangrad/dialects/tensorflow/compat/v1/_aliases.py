"""Names that 2.x has moved out of the top level, and changed on the way."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.placement import beside
from pangrad.dialects.tensorflow.compat.v1._ops import tuple_of
from pangrad.dialects.tensorflow.compat.v1._renaming import renamed

random_normal, random_uniform, truncated_normal = tf.random.normal, tf.random.uniform, tf.random.truncated_normal
random_shuffle, random_gamma, random_crop = tf.random.shuffle, tf.random.gamma, tf.image.random_crop
div_no_nan, floor_div = tf.math.divide_no_nan, tf.math.floordiv
global_norm = tf.linalg.global_norm
lin_space, reverse_v2, where_v2, tuple = tf.linspace, tf.reverse, tf.where, tuple_of
diag = matrix_diag = tf.linalg.diag
matrix_band_part, matrix_diag_part, matrix_set_diag = tf.linalg.band_part, tf.linalg.diag_part, tf.linalg.set_diag
matrix_determinant, matrix_inverse, self_adjoint_eig = tf.linalg.det, tf.linalg.inv, tf.linalg.eigh
matrix_solve, matrix_triangular_solve = tf.linalg.solve, tf.linalg.triangular_solve
sparse_reorder, sparse_tensor_to_dense = tf.sparse.reorder, tf.sparse.to_dense
sparse_tensor_dense_matmul = tf.sparse.sparse_dense_matmul
string_join, string_strip = tf.strings.join, tf.strings.strip
string_to_number = renamed(tf.strings.to_number, string_tensor="input")
verify_tensor_all_finite = renamed(tf.debugging.check_numerics, t="tensor", msg="message")


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[None]:
    return nullcontext() if op is None else beside(op)
