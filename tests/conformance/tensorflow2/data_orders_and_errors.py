"""tf.data: restored iterators keep their order, an iterator goes on after an error, and edges of arguments."""
import numpy as np
import tensorflow as tf

D = tf.data.Dataset


def listed(data):
    return [np.asarray(x).tolist() for x in data]


def outcomes(data):
    rows, found = iter(data), []
    while len(found) < 9:
        try:
            found.append(np.asarray(next(rows)).tolist())
        except StopIteration:
            break
        except tf.errors.OpError as error:
            found.append(type(error).__name__)
    return found


makers = {
    "repeated": lambda: D.range(12).repeat(3).shuffle(5).batch(2).prefetch(2),
    "seeded": lambda: D.from_tensor_slices(np.arange(30)).shuffle(30, seed=3),
    "fixed": lambda: D.range(30).shuffle(30, reshuffle_each_iteration=False),
    "cached": lambda: D.range(30).shuffle(30).cache(),
    "zipped": lambda: D.zip((D.range(30).shuffle(9), D.range(30).shuffle(30))).map(lambda a, b: 100 * a + b, 2),
}
for name, make in makers.items():
    data = make()
    listed(data)
    rows = iter(data)
    for _ in range(7):
        next(rows)
    path = tf.train.Checkpoint(rows=rows).save("orders/" + name)
    again = iter(make())
    tf.train.Checkpoint(rows=again).restore(path).assert_consumed()
    print(name, listed(again) == listed(rows))


def order_under(global_seed):
    tf.random.set_seed(global_seed)
    return listed(D.range(20).shuffle(20, seed=1))


print(order_under(1) == order_under(1), order_under(1) == order_under(2))
pairs = D.zip((D.from_tensor_slices(np.arange(9)).shuffle(4, seed=1), D.range(9, output_type=tf.int64).shuffle(4, seed=1)))
print(all(a == b for _ in range(2) for a, b in pairs.repeat(2)))

checked = D.from_tensor_slices([1.0, np.nan, 3.0, 4.0]).map(lambda x: tf.debugging.check_numerics(x, "x"))
print(outcomes(checked), outcomes(checked.batch(2).prefetch(1)), outcomes(checked.filter(lambda x: x > 3).repeat(2)))
print(outcomes(D.zip((checked, D.range(4, output_type=tf.float32))).map(lambda x, place: x - place)))
absent = tf.data.TextLineDataset("absent")
print([outcomes(x)[0] for x in (absent.skip(1), absent.repeat().shuffle(9), absent.shard(2, 1), absent.window(2, 1, 1, True))])
print(outcomes(D.from_generator(lambda: [None], tf.float32))[0])

for name in "ba":
    with open(name, "wb") as file:
        file.write(b"a\r\nb\rc\n\n\r")
print(listed(tf.data.TextLineDataset("a")), listed(D.list_files(["b", "a"], shuffle=0)))
print(listed(D.range(3).take(-2)), listed(D.range(3).skip(-2)), listed(D.range(2).repeat(-2).take(3)))
print([int(D.range(9).window(3, 2, stride, whole).cardinality()) for stride in (1, 2) for whole in (False, True)])
print(int(D.range(6).batch(2, True).unbatch().cardinality()))
for count in range(3):
    try:
        print(int(D.range(count).get_single_element()))
    except tf.errors.InvalidArgumentError:
        print("not single")
