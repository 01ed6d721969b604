"""Which draws are alike across ops, sessions and iterators. Equal numbers get equal letters."""
import tensorflow as tf
def show(name, *draws):
    letters = {}
    print(name, "".join(letters.setdefault(float(x), chr(65 + len(letters))) for x in tf.nest.flatten(draws)))
for top, seed in ((None, 4), (1, 4), (1, None), (None, None)):
    tag = "%s,%s:" % (top, seed)
    def build():
        tf.reset_default_graph(); tf.set_random_seed(top)
        return tf.random_uniform([], seed=seed), tf.random_uniform([], seed=seed)
    a, b = build()
    s, t = tf.Session(), tf.Session()
    show(tag + "sessions", s.run([a, b]), s.run(a), s.run(b), t.run(b), t.run(a))
    first = tf.Session().run(a)
    tf.set_random_seed(9)
    show(tag + "late_seed", first, tf.Session().run(a))
    a, b = build()
    show(tag + "rebuilt", first, tf.Session().run(a))
    it = tf.data.Dataset.range(3).map(lambda _: tf.random_uniform([], seed=seed)).make_initializable_iterator()
    x = it.get_next(); out = []
    for s in tf.Session(), tf.Session():
        for _ in range(2):
            s.run(it.initializer); out += [s.run(x), s.run(x)]
    show(tag + "dataset", out)
