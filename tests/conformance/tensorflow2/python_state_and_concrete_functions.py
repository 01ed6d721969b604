"""Python's state under control flow on tensors, and the arguments of concrete functions."""
import threading
import time
import types
import numpy as np
import tensorflow as tf

COUNT = 0


def show(function, *inputs):
    results = []
    for x in inputs:
        try:
            found = tf.function(function)(tf.constant(x))
            results.append([np.asarray(leaf).tolist() for leaf in tf.nest.flatten(found)])
        except Exception:
            results.append("refused")
    print(function.__name__, results)


def case(function):
    show(function, 3, 0)


@case
def nested_items(n):
    key, box = "k", {"a": [1, {"k": 2}]}
    if n > 1:
        box["a"][1][key] += 10
    else:
        box["a"][0] = 7
    return box["a"]


@case
def swapped(n):
    pair = [1, 2]
    for _ in tf.range(n):
        pair[0], pair[1] = pair[1], pair[0] + pair[1]
    return pair


@case
def a_global(n):
    global COUNT
    COUNT = 0
    while COUNT < n:
        COUNT += 2
    if n > 1:
        COUNT = -COUNT
    return COUNT


@case
def new_in_both(n):
    box = types.SimpleNamespace()
    if n > 1:
        box.x = 1.5
    else:
        box.x = 2.5
    return box.x


@case
def new_in_one(n):
    box = {}
    if n > 1:
        box["x"] = 1
    return box["x"]


@case
def made_inside(n):
    total = 0
    for i in tf.range(n):
        box = types.SimpleNamespace()
        box.x = i
        if i > 0:
            other = {}
            other["y"] = 2
            box.x = box.x * other["y"]
        total += box.x
    return total


@case
def changed_or_replaced(n):
    row = {"a": 1}
    if n > 1:
        row["a"] = 5
    else:
        row = {"a": row["a"] + 1}
    return row


@case
def with_jumps(n):
    box = types.SimpleNamespace(total=0, last=-1)
    for i in tf.range(10):
        if i == 1:
            continue
        if i > n:
            break
        box.total += i
        box.last = i
    return box.total, box.last


@case
def after_return(n):
    box = {"x": 1}
    if n > 1:
        box["x"] = 2
        return box["x"] * 10
    return box["x"]


@case
def python_loop_around(n):
    box = {"a": 1, "b": 2}
    for key in ("a", "b"):
        if n > 1:
            box[key] *= 3
    return box


@case
def over_a_dataset(n):
    box = {"n": 0, "text": "a"}
    for _ in tf.data.Dataset.range(4).take(tf.cast(n, tf.int64)):
        box["n"] += 1
        box["text"] += "b"
    return box


class Private:
    def count(self, n):
        self._n = 0
        for _ in tf.range(n):
            self._n += 1
        return self._n


show(Private().count, 3, 0)


@case
def loop_variable(n):
    i = -1
    for i in tf.range(n):
        pass
    return i


@case
def starts_as_none(n):
    state = None
    for i in tf.range(n + 1):
        state = i if state is None else state * 2 + i
    return state


@case
def chained(n):
    return 0 < n < 5


def watched_late(x, z):
    with tf.GradientTape() as tape:
        tape.watch(z)
        y = x * x * z
        tape.watch(x)
        y = y * x
    return tape.gradient(y, [x, z])


pair = tf.constant(2.0), tf.constant(3.0)
for function in (watched_late, watched_late, tf.function(watched_late)):
    print("watched late", [float(grad) for grad in function(*pair)])


def attempt(name, call):
    try:
        print(name, np.asarray(call()).tolist())
    except (TypeError, ValueError, tf.errors.InvalidArgumentError):
        print(name, "refused")


one, scalar = tf.constant(1.0), tf.TensorSpec([], tf.float32)
times = tf.function(lambda x, n=2, **more: x * n + more.get("plus", 0))
bound = times.get_concrete_function(scalar, 3, plus=1)
attempt("same", lambda: bound(one, 3, plus=1))
attempt("left out", lambda: bound(one))
attempt("other", lambda: bound(one, 4, plus=1))
attempt("other keyword", lambda: bound(one, 3, plus=2))
attempt("other inside a function", tf.function(lambda: bound(one, 4, plus=1)))
attempt("other shape", lambda: bound(tf.ones(2), 3, plus=1))
a, b = tf.Variable(1.0), tf.Variable(10.0)
bump = tf.function(lambda v, x: v.assign_add(x)).get_concrete_function(a, scalar)
attempt("other variable", lambda: [bump(b, one), bump(a, one), a + 0, b + 0])
listed = tf.function(lambda x, sizes: x * sum(sizes)).get_concrete_function(scalar, [1, 2])
attempt("other list", lambda: listed(one, [1, 3]))
rows = tf.function(lambda r: tf.reduce_sum(r)).get_concrete_function(tf.ragged.constant([[1], [2, 3]]))
attempt("ragged to a function", lambda: tf.function(tf.reduce_sum)(tf.ragged.constant([[1], [2, 3]])))
attempt("negative row", lambda: tf.Variable([1.0, 2.0]).scatter_nd_update([[-1]], [5.0]))
attempt("ragged", lambda: rows(tf.ragged.constant([[5, 5], [2]])))


class Lazy(tf.Module):
    total = None

    @tf.function
    def add(self, x):
        if self.total is None:
            time.sleep(0.05)
            self.total = tf.Variable(0.0)
            made.append(1)
        return self.total + x


lazy, made = Lazy(), []
threads = [threading.Thread(target=lazy.add, args=[one]) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print("variables made", len(made))
