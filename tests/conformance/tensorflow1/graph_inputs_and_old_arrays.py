"""An op lists the variables that it takes, a Supervisor resumes, and uneven rows make an array of objects."""
import numpy as np
import tensorflow as tf

print(np.array([([1, 2, 3], [0, 1]), ([4, 5, 6], [1, 0])]).shape, np.asarray([[1], [2, 3]]).dtype)

w = tf.Variable(tf.ones([2], name="start"), name="w")
doubled = w.assign(tf.multiply(w, tf.constant(2.0, name="two")))
print([x.op.name.split("/")[0] for x in doubled.op.inputs[1].op.inputs], [x.name for x in w.initializer.inputs])
print(w.initializer.type, len(w.initializer.outputs))
for _ in range(2):
    supervisor = tf.train.Supervisor(logdir="run", save_model_secs=0)
    with supervisor.managed_session() as session:
        print(session.run(doubled))
        supervisor.saver.save(session, supervisor.save_path)
