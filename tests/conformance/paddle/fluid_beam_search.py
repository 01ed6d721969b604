# A decoder that searches step by step, in a While over arrays of sequences.
# Recorded with Paddle 1.8.5.
import numpy as np
from paddle import fluid
from paddle.fluid import layers

WORDS, BEAMS, END = 7, 3, 4


def waves(*shape):
    values = np.sin(np.arange(np.prod(shape)) ** 2).reshape(shape)
    return fluid.initializer.NumpyArrayInitializer(values.astype("float32"))


context = layers.data("context", [5])
first_ids = layers.data("first_ids", [1], dtype="int64", lod_level=2)
first_scores = layers.data("first_scores", [1], lod_level=2)
step, limit = layers.zeros([1], "int64"), layers.fill_constant([1], "int64", 5)
states, all_ids, all_scores = (layers.array_write(x, step) for x in (context, first_ids, first_scores))
going = layers.less_than(step, limit)
with layers.While(going).block():
    state, ids, scores = (layers.array_read(array, step) for array in (states, all_ids, all_scores))
    embedded = layers.embedding(ids, [WORDS, 4], param_attr=waves(WORDS, 4))
    state = layers.fc([layers.sequence_expand(state, scores), embedded], 5, param_attr=[waves(5, 5), waves(4, 5)])
    chances = layers.fc(layers.lod_reset(layers.tanh(state), scores), WORDS, param_attr=waves(5, WORDS), act="softmax")
    best, words = layers.topk(chances, BEAMS)
    totals = layers.elementwise_add(layers.log(best), layers.reshape(scores, [-1]), axis=0)
    ids, scores = layers.beam_search(ids, scores, words, totals, BEAMS, END)
    layers.increment(step)
    for x, array in (state, states), (ids, all_ids), (scores, all_scores):
        layers.array_write(x, step, array)
    layers.logical_and(layers.less_than(step, limit), layers.logical_not(layers.is_empty(ids)), out=going)
results = layers.beam_search_decode(all_ids, all_scores, BEAMS, END)

place = fluid.CPUPlace()
executor = fluid.Executor(place)
executor.run(fluid.default_startup_program())
for count in 1, 4:
    feed = {
        "context": np.cos(np.arange(count * 5.0)).reshape(count, 5).astype("float32"),
        "first_ids": fluid.create_lod_tensor(np.zeros((count, 1), "int64"), [[1] * count] * 2, place),
        "first_scores": fluid.create_lod_tensor(np.zeros((count, 1), "float32"), [[1] * count] * 2, place),
    }
    for found in executor.run(feed=feed, fetch_list=results, return_numpy=False):
        print(found.lod(), np.array(found).round(4).tolist())
