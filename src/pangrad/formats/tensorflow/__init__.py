"""TensorFlow's files. Keras' are in `pangrad.formats.keras`, and the framing of TFRecord files in `records`.

- `protos`: the message classes, such as `protos.GraphDef` and `protos.Example`
- `tensors`: `TensorProto`, shapes and type numbers, to and from NumPy
- `bundles`: checkpoints, name-based or with an object graph; `state`: the `checkpoint` file that lists them
- `single_files`: the checkpoints that came before those
- `graphs`: GraphDef, MetaGraphDef and SavedModel files, binary or text
- `examples`: `Example` records to and from arrays

A tensor of strings is an array of `bytes` with the dtype `object`.
"""
