"""What the writers of all formats share: from a model to a list of simple operations, in ONNX's vocabulary.

`sampling` traces the model at several sizes, `translation` turns the traces into the operations, and `probing` checks
the result at other sizes. None of it needs the `onnx` library.
"""
