"""RE2's syntax, malformed text, and ragged and sparse tensors whose parts must agree."""
import numpy as np
import tensorflow as tf

ragged = tf.ragged.constant


def noise(*shape):
    return tf.constant(np.random.RandomState(0).rand(*shape), tf.float32)


def with_gradients(function, *xs, weight=1.0):
    xs = [x if tf.is_tensor(x) else tf.constant(x) for x in xs]
    with tf.GradientTape() as tape:
        tape.watch(xs)
        y = function(*xs)
    return y, tape.gradient(y, xs, weight * tf.ones_like(y))


CASES = r'''
ragged([[1, 2], [3, 4]]) + [10, 20], ragged([[1, 2], [3]]) * [[10], [20]]
tf.strings.regex_replace('a,b! c', '[[:punct:]]', '')
tf.strings.regex_replace('a1 é', '[^[:alpha:][:space:]]', '_')
tf.strings.regex_replace('aé1', '\\pL', 'x')
tf.strings.regex_replace('aé1É', '\\p{Lu}|\\p{N}', 'x')
tf.strings.regex_replace('aé1', '\\PL', 'x')
tf.strings.regex_replace('aя中', '\\p{Cyrillic}|\\p{Han}', 'x')
tf.strings.regex_replace('aé!', '[^\\p{L}]', 'x')
tf.strings.regex_replace('a\n', 'a$', 'x')
tf.strings.regex_replace('ab', 'b\\z', 'x')
tf.strings.regex_replace('abc', 'b*', '-')
tf.strings.regex_replace('a.b', '\\Q.\\E', 'x')
tf.strings.regex_replace('É', '(?i)é', 'x')
tf.strings.regex_replace('aB', 'a(?i)b', 'x')
tf.strings.regex_replace('ab', '(a)', '\\10')
tf.strings.regex_replace('ab', 'a', '\\\\0')
tf.strings.regex_replace('ab', '(?=a)', 'x')
tf.strings.regex_replace('aa', '(a)\\1', 'x')
tf.strings.regex_replace('a\x0bb', '\\s', 'x')
tf.strings.regex_replace('é', '\\x{e9}', 'x')
tf.strings.regex_replace(b'a\xffb', '.', 'x')
tf.strings.regex_replace(b'a\xffb', 'b', 'x')
tf.strings.regex_replace('aaa', '(?U)a+', 'x')
tf.strings.regex_replace('aa', 'a{,2}', 'x')
tf.strings.regex_replace('a-b', '[\\w-.]', 'x')
tf.strings.regex_replace('a1', '[[:^alpha:]]', 'x')
tf.strings.regex_replace(["aa"], "a", "b", False), tf.strings.regex_replace("aa", tf.constant("a"), tf.constant("b"))
tf.strings.length(b"a\xff\xc3", "UTF8_CHAR"), tf.strings.length(["é"], unit="UTF8_CHAR")
tf.strings.length("é", "nm")
tf.strings.substr("abc", 5, 1)
tf.strings.substr("abc", -5, 1)
tf.strings.substr(["abc", "def"], [0, 1], [1, 2])
tf.strings.substr("abc", [0, 1], [1, 2])
tf.strings.to_number('1_0', 'float32')
tf.strings.to_number('1_0', 'int32')
tf.strings.join([["a", "b"], ["c"]], "-")
tf.strings.reduce_join([["a", "b"], ["c", "d"]], [0, 1]), tf.strings.reduce_join([["a", "b"], ["c", "d"]], [1, 0])
tf.strings.reduce_join([["a", "b"], ["c", "d"]], []), tf.strings.reduce_join([["a", "b"], ["c", "d"]])
tf.io.decode_csv('1_0', [0])
tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a", "a"], [1, 2]), -1)["a" and tf.constant("a")]
ragged([[1, 2, 3], [4, 5]]) + ragged([[1, 2], [3, 4, 5]])
ragged([[1], [2]]) + ragged([[1, 2], []])
ragged([[1, 2], [4]]) + ragged([[[1], [2]], [[3]]])
ragged([[1, 2], [4]]) + tf.constant([[1], [2]])
ragged([[1, 2], [4]]) * tf.constant(2)
tf.constant([1, 2, 3]) + ragged([[1, 2], [4]])
tf.add([1, 2, 3], ragged([[1, 2], [4]]))
tf.add(ragged([[1, 2], [4]]), y=[1, 2, 3])
ragged([[1, 2], [4]]) == ragged([[1, 2], [4]])
ragged([[1, 2], [4]]) != 2
tf.equal(ragged([[1, 2], [4]]), ragged([[1], [2, 4]]))
tf.math.invert_permutation(ragged([[1, 0], [2]]))
tf.ragged.map_flat_values(tf.add, ragged([[1, 2], [4]]), ragged([[1], [2, 4]]))
tf.ragged.map_flat_values(lambda x: x[:2], ragged([[1, 2], [4]]))
tf.RaggedTensor.from_row_splits([1, 2, 3], [0, 2])
tf.RaggedTensor.from_row_splits([1, 2, 3], [1, 3])
tf.RaggedTensor.from_row_splits([1, 2, 3], [0, 2, 1, 3])
tf.RaggedTensor.from_row_lengths([1, 2, 3], [1, 1])
tf.RaggedTensor.from_row_lengths([1, 2, 3], [4, -1])
tf.RaggedTensor.from_value_rowids([1, 2, 3], [1, 0, 1])
tf.RaggedTensor.from_value_rowids([1, 2, 3], [0, 0, 2], 2)
tf.RaggedTensor.from_value_rowids([1, 2, 3], [0, 0])
tf.reduce_sum(ragged([[1, 2], [], [4]]), None, True)
tf.reduce_sum(ragged([[1, 2], [], [4]]), 1, True)
tf.reduce_sum(ragged([[1, 2], [], [4]]), keepdims=True)
tf.reduce_sum(ragged([[1., 2], [], [4]]), None, True)
tf.reduce_sum(ragged([[1., 2], [], [4]]), 1, True)
tf.reduce_mean(ragged([[1, 2], [], [4]]), None)
tf.reduce_mean(ragged([[1, 2], [], [4]]), 1)
tf.reduce_mean(ragged([[1, 2], [], [4]]), None, True)
tf.reduce_mean(ragged([[1, 2], [], [4]]), 1, True)
tf.reduce_mean(ragged([[1, 2], [], [4]]), keepdims=True)
tf.reduce_mean(ragged([[1., 2], [], [4]]), 1)
tf.reduce_mean(ragged([[1., 2], [], [4]]), None, True)
tf.reduce_mean(ragged([[1., 2], [], [4]]), 1, True)
ragged([[1, 2], [], [4]])[2:1]
ragged([[1, 2], [], [4]])[5:]
ragged([[1, 2], [], [4]])[:0]
ragged([[1, 2], [], [4]])[(0,)]
bool(ragged([[0]]))
with_gradients(lambda x: tf.reduce_sum(x * x), ragged([[1., 2], [3]]))
tf.sparse.to_dense(tf.SparseTensor([[1], [1]], [1, 2], [3]))
tf.SparseTensor([[2], [1]], [1], [3])
tf.sparse.sparse_dense_matmul(tf.SparseTensor([[0, 1], [0, 1]], [1., 2], [2, 2]), noise(3, 2))
tf.sparse.reorder(tf.SparseTensor([[2**40, 1], [1, 2**40], [0, 3]], [1, 2, 3], [2**41, 2**41]))
tf.cast(tf.SparseTensor([[0]], [1.5], [2]), "int32")
'''


def shown(x):
    if isinstance(x, (list, tuple)):
        return [shown(each) for each in x]
    if isinstance(x, tf.RaggedTensor):
        return shown([x.row_splits, x.values])
    if isinstance(x, tf.SparseTensor):
        return shown([x.indices, x.values])
    if not tf.is_tensor(x):
        return x
    values = np.asarray(x.numpy(), object).ravel().tolist()
    return x.dtype.name, list(x.shape), [round(float(v), 4) + 0 if x.dtype.is_floating else v for v in values]


for case in CASES.strip().splitlines():
    try:
        print(case, "->", shown(eval(case)))
    except (tf.errors.OpError, TypeError, ValueError):
        print(case, "-> refused")
