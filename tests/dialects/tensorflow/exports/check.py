"""Export models with pangrad, and hold whoever loads them to the same numbers.

    pangrad run check.py write FOLDER [NAME...]      python check.py read FOLDER [NAME...]
    pangrad run --tf1 check.py write FOLDER          python check.py read FOLDER

`read` is for TensorFlow 2.15, for 1.15, and for pangrad itself, for which `both` does the one and then the other.
"""

import os
import sys
import traceback

import numpy as np
import tensorflow as tf
from graphs import GRAPHS, example

v1, IS_1 = tf.compat.v1, tf.__version__.startswith("1")


def note(folder, *arrays):
    """Strings are kept in hexadecimal, since an old NumPy can't read a new one's pickles."""
    hexed = np.vectorize(lambda text: tf.compat.as_bytes(text).hex(), [str])
    np.savez(
        os.path.join(folder, "wanted.npz"), *[hexed(x) if x.dtype.kind == "O" else x for x in map(np.asarray, arrays)]
    )


def noted(folder):
    with np.load(os.path.join(folder, "wanted.npz")) as stored:
        arrays = [stored[f"arr_{place}"] for place in range(len(stored))]
    return [np.vectorize(bytes.fromhex, [object])(x) if x.dtype.kind == "U" else x for x in arrays]


def same(found, wanted):
    found = tf.nest.flatten(found)
    assert len(found) == len(wanted)
    for place, y in enumerate(wanted):
        x = np.asarray(found[place])
        np.testing.assert_allclose(x, y, 1e-3, 1e-5) if y.dtype.kind == "f" else np.testing.assert_equal(x, y)


def write_model(make, folder):
    model, inputs = make()
    tf.saved_model.save(model, folder)
    outputs = model(inputs if len(inputs) > 1 else inputs[0]) if hasattr(model, "layers") else model.run(*inputs)
    note(folder, len(inputs), *inputs, *tf.nest.flatten(outputs))


def read_model(name, folder):
    count, *arrays = noted(folder)
    inputs, wanted = [tf.constant(x) for x in arrays[:count]], arrays[count:]
    loaded, is_keras = tf.saved_model.load(folder), name.startswith("keras")
    given = inputs if count > 1 else inputs[0]
    same(loaded(given) if is_keras else loaded.run(*inputs), wanted)

    with v1.Session(graph=tf.Graph()) as session:  # as a server does
        signature = v1.saved_model.load(session, ["serve"], folder).signature_def["serving_default"]
        feeds = {signature.inputs[key].name: x for key, x in zip(keys_of(loaded, signature), arrays, strict=False)}
        served = session.run({key: info.name for key, info in signature.outputs.items()}, feeds)
    called = loaded.signatures["serving_default"](**dict(zip(keys_of(loaded, signature), inputs, strict=False)))
    order = ["most", "each"] if "most" in served else sorted(served)
    for results in (served, called):
        same([results[key] for key in order], wanted)

    if is_keras:
        model = tf.keras.models.load_model(folder)
        same(model(given), wanted)
        if model.optimizer is None:
            model.compile("sgd", "mse")
            targets = [np.ones_like(x) for x in wanted]
        else:
            targets = [np.zeros(len(wanted[0]))]
        before = model.get_weights()
        model.fit(given, targets if len(targets) > 1 else targets[0], verbose=0)
        assert any((old != new).any() for old, new in zip(before, model.get_weights(), strict=False))
        with tf.GradientTape() as tape:
            total = sum(map(tf.reduce_sum, tf.nest.flatten(loaded(given, training=True))))
        assert all(x is not None for x in tape.gradient(total, list(loaded.trainable_variables)))


def keys_of(loaded, signature):
    """The inputs' names, in the order in which the model takes them."""
    if hasattr(loaded, "run"):
        return [
            x.name or key
            for x, key in zip(
                loaded.run.concrete_functions[0].structured_input_signature[0], ["x", "turns"], strict=False
            )
        ]
    return sorted(signature.inputs)


def write_graph(make, folder):
    with v1.Session(graph=tf.Graph()) as session:
        x, y, loss = make()
        y, loss, feeds = tf.identity(y, "y"), tf.identity(loss, "loss"), {x: example(x)}
        with tf.control_dependencies(v1.get_collection("update_ops")):
            v1.add_to_collection("step", v1.train.AdamOptimizer(0.01).minimize(loss, v1.train.create_global_step()))
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, folder, {"x": x}, {"y": y})
        v1.train.Saver().save(session, os.path.join(folder, "model"))
        frozen = v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"])
        v1.train.write_graph(frozen, folder, "frozen.pb", as_text=False)
        first = session.run(y, feeds)
        note(folder, feeds[x], first, *[session.run([loss, v1.get_collection("step")], feeds)[0] for _ in range(3)])


def read_graph(name, folder):
    x, y, *losses = noted(folder)
    with v1.Session(graph=tf.Graph()) as session:
        v1.saved_model.load(session, ["serve"], folder)
        same(session.run("y:0", {"x:0": x}), [y])
    with v1.Session(graph=tf.Graph()) as session, open(os.path.join(folder, "frozen.pb"), "rb") as file:
        tf.import_graph_def(v1.GraphDef.FromString(file.read()), name="")
        same(session.run("y:0", {"x:0": x}), [y])
    with v1.Session(graph=tf.Graph()) as session:
        saver = v1.train.import_meta_graph(os.path.join(folder, "model.meta"))
        session.run(v1.global_variables_initializer())
        saver.restore(session, os.path.join(folder, "model"))
        for loss in losses:
            same(session.run("loss:0", {"x:0": x}), [loss])
            session.run(v1.get_collection("step"), {"x:0": x})
        if name == "graph_images":
            session.run(v1.get_collection("step"), {"x:0": x, "training:0": True})
        saver.save(session, os.path.join(folder, "again"))
    if not IS_1:
        same(tf.saved_model.load(folder).signatures["serving_default"](x=tf.constant(x)), [y])


def write_estimator(make, folder):
    model, spec, examples = make(folder + "_run")
    receiver = v1.estimator.export.build_parsing_serving_input_receiver_fn(spec)
    os.rename(model.export_saved_model(folder + "_run", receiver), folder)

    def features():
        return v1.data.Dataset.from_tensors(examples).map(lambda x: v1.parse_example(x, spec))

    note(folder, np.array(examples, object), [each["probabilities"] for each in model.predict(features)])


def read_estimator(name, folder):
    examples, wanted = noted(folder)
    with v1.Session(graph=tf.Graph()) as session:
        signature = v1.saved_model.load(session, ["serve"], folder).signature_def["predict"]
        same(
            session.run(signature.outputs["probabilities"].name, {signature.inputs["examples"].name: examples}),
            [wanted],
        )
    if not IS_1:
        same(
            tf.saved_model.load(folder).signatures["serving_default"](inputs=tf.constant(examples))["scores"], [wanted]
        )


KINDS = {"graph": (write_graph, read_graph), "estimator": (write_estimator, read_estimator)}


def main(mode, root, *names):
    if IS_1:
        cases = GRAPHS
    else:
        from models import MODELS

        cases = {**MODELS, **GRAPHS}
    failed = 0
    tf.get_logger().setLevel("ERROR")
    for name in names or cases:
        writer, reader = KINDS.get(name.partition("_")[0], (write_model, read_model))
        try:
            if mode != "read":
                writer(cases[name], os.path.join(root, name))
            if mode != "write":
                reader(name, os.path.join(root, name))
            print(name, "ok")
        except Exception:
            failed += 1
            print(name, "FAILED", *traceback.format_exc(limit=-2).splitlines()[-14:], sep="\n  ")
    return failed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
