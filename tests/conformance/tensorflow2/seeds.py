"""Which draws are alike, under global and op seeds. Equal numbers get equal letters."""
import tensorflow as tf

def show(name, *draws):
    letters = {}
    print(name, "".join(letters.setdefault(float(x), chr(65 + len(letters))) for x in tf.nest.flatten(draws)))

Dataset = tf.data.Dataset
for top, seed in ((None, 4), (1, 4), (1, None), (None, None)):
    tag = f"{top},{seed}:"
    reseed = lambda: tf.random.set_seed(top)
    draw = lambda *_: tf.random.uniform([], seed=seed)
    reseed(); first = draw(), draw(); reseed()
    show(tag + "eager", first, draw(), draw())
    reseed(); tf.random.normal([5], seed=seed); tf.random.shuffle([1, 2, 3], seed=seed)
    show(tag + "other_ops", first, draw())
    reseed(); f, g = tf.function(lambda: (draw(), draw())), tf.function(lambda: (draw(), draw()))
    show(tag + "functions", f(), f(), g())
    reseed(); before = f(); reseed()
    show(tag + "reseeded_function", before, f())
    tf.random.set_seed(77)
    show(tag + "other_seed_function", before, f())
    reseed(); h = tf.function(draw)
    show(tag + "retraced", h(1), h(1), h(2), h(1))
    if seed:
        show(tag + "inner", tf.function(lambda: (h(3), h(3), draw()))())
    show(tag + "loop", tf.unstack(tf.function(lambda: tf.map_fn(draw, tf.zeros(3)))()))
    rows = Dataset.range(2).map(draw)
    show(tag + "epochs", list(rows), list(rows))
    show(tag + "repeat", list(rows.repeat(2)))
    show(tag + "zip_self", list(Dataset.zip((rows, rows))))
    show(tag + "zip", list(Dataset.zip((rows, Dataset.range(2).map(draw)))))
    show(tag + "flat_map", list(Dataset.range(2).flat_map(lambda _: Dataset.range(2).map(draw))))
    a = iter(rows); b = iter(rows)
    show(tag + "two_iterators", next(a), next(b), next(a), next(b))
    make = lambda: tf.random_normal_initializer(seed=seed)
    i = make()
    show(tag + "initializers", i([]), i([]), make()([]))
    ahead = lambda: Dataset.range(3).map(draw, num_parallel_calls=1).prefetch(1).repeat(2)
    show(tag + "in_background", list(Dataset.zip((ahead(), ahead()))))
