"""One graph with a node for each op of the table. As a script, it records what TensorFlow computes for it:

python samples.py PYTHON_WITH_TENSORFLOW
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._graphdef.builder import Block, Unwritable
from pangrad.dialects.tensorflow._graphdef.differentiation import backward
from pangrad.dialects.tensorflow._graphdef.serializing import Serializer
from pangrad.dialects.tensorflow._graphdef.signatures import signature_of
from pangrad.dialects.tensorflow._graphdef.table import OPS
from pangrad.dialects.tensorflow._graphdef.writing import Writer

RECORDED = Path(__file__).with_suffix(".npz")
F, I32, I64, S = tf.float32, tf.int32, tf.int64, tf.string


def f(*shape):
    return np.random.RandomState(sum(shape)).uniform(0.2, 0.8, shape).astype("float32")


def long(*values):
    return np.array(values, "int64")


def given(kinds, *inputs, **attributes):
    return dict.fromkeys(kinds.split(), lambda out, kind: out.op(kind, *inputs, **attributes))


X, Y, V, SQUARE, IMAGE, VOLUME = (
    f(2, 3) - 0.5,
    f(3, 2).T * 2,
    f(3),
    f(2, 2) + np.eye(2, dtype="f"),
    f(1, 4, 4, 2),
    f(1, 3, 3, 3, 1),
)
WORDS, BITS, TRUTHS, ROWS = ["a B", " cd"], np.int32([5, 12]), np.array([True, False]), [[0], [1]]
FLAT, DEEP = {"strides": [1, 1, 1, 1], "padding": "VALID"}, {"strides": [1] * 5, "padding": "VALID"}
POOL, POOL_3D = {"ksize": [1, 2, 2, 1], **FLAT}, {"ksize": [1, 2, 2, 2, 1], **DEEP}
PLACES, SIZES, SEED = np.int64([[0, 1], [2, 0]]), long(3, 2), long(1, 2)
NORM, CORNERS = (f(2), f(2) + 1, f(2) - 1, f(2) + 2), {"align_corners": False, "half_pixel_centers": True}
EXAMPLE = b"\n\x0e\n\x0c\n\x01a\x12\x07\x1a\x05\n\x03\x01\x02\x03"
PICTURE = tf.io.encode_png(np.uint8(255 * f(2, 2, 3))).numpy()
BOXES, FOURIER = np.float32([[0, 0, 1, 1], [0, 0, 1, 1.1], [2, 2, 3, 3]]), [(1, ""), (2, "2D"), (3, "3D")]
PHILOX = np.uint64([7]), np.uint64([1, 2]), 1
RANDOM = "Random", "Truncated", "Multinomial", "StatelessMultinomial"

SAMPLES = {
    **given("Acosh", Y + 1),
    **given("Relu Relu6 Elu Selu Abs Sign LeakyRelu Round Rint Floor Ceil", X * 20),
    **given("BitwiseAnd BitwiseOr BitwiseXor LeftShift RightShift TruncateDiv TruncateMod Mod Div", BITS, [3, 2]),
    **given("Invert", BITS),
    **given("LogicalNot Where", TRUTHS),
    **given("LogicalAnd LogicalOr", TRUTHS, True),
    **given("All Any", TRUTHS, 0),
    **given("Max Mean Min Prod Sum Cumsum Cumprod ExpandDims", Y, 1),
    **given("ArgMax ArgMin", X, 1, output_type=I64),
    **given("Cholesky", SQUARE @ SQUARE.T),
    **given("MatrixDeterminant MatrixInverse MatrixDiagPart", SQUARE),
    **given("MatrixSolve MatrixTriangularSolve", SQUARE, X),
    "Qr": lambda out, kind: [out.op("Abs", x) for x in out.op(kind, SQUARE)],
    **given("MatMul", X, Y, transpose_b=True),
    **given("BatchMatMul BatchMatMulV2", f(2, 2, 3), f(2, 2, 4), adj_x=True),
    **given("BatchMatMulV3", f(2, 2, 3), f(3, 4), Tout=F),
    **given("Einsum", [f(2, 2, 3), Y], equation="...i,ji->...j"),
    **given("MatrixBandPart", X, 0, 1),
    **given("InvertPermutation", [1, 2, 0]),
    **given("LinSpace", 0.0, 1.0, 3),
    **given("SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum", V, [0, 0, 1]),
    **given("UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum", V, [1, 0, 1], 2),
    **given("AddN Pack IdentityN", [X, Y]),
    **given("ShapeN", [X, V], out_type=I32),
    **given("Shape Size", X, out_type=I64),
    **given("Complex", X, Y, Tout=tf.complex64),
    **given("ComplexAbs Real Imag", np.complex64([1 + 2j]), Tout=F),
    **given("Conj", np.complex64([1 + 2j])),
    **given("Bucketize", X, boundaries=[0.0, 0.1]),
    **given("BroadcastArgs BroadcastGradientArgs", [2, 1], [3]),
    **given("Tile", X, [2, 1]),
    **given("ReverseV2", X, [1]),
    **given("Roll", X, 1, 1),
    **given("CheckNumerics", X, message="!"),
    **given("Cast", X * 9, DstT=I32),
    **given("PlaceholderWithDefault EnsureShape", X, shape=(None, 3)),
    **given("Fill", [2], 1.5),
    **given("Range", 1, 7, 2),
    **given("Reshape", X, [3, -1]),
    **given("BroadcastTo", V, [2, 3]),
    **given("Transpose", X, [1, 0]),
    **given("Unpack", X, num=3, axis=1),
    **given("Concat", 1, [X, Y]),
    **given("ConcatV2", [X, Y], 1),
    **given("ConcatOffset", -1, [[2, 3], [2, 1], [2, 4]]),
    **given("CTCGreedyDecoder", f(4, 2, 3), [4, 2], merge_repeated=True),
    **given("CTCBeamSearchDecoder", f(4, 2, 3), [4, 3], beam_width=40, top_paths=2, merge_repeated=False),
    **given("Split", 1, X, num_split=3),
    **given("SplitV", X, [1, -1], 1, num_split=2),
    **given("Pad", V, [[1, 2]]),
    **given("PadV2", V, [[1, 2]], 7),
    **given("MirrorPad", V, [[1, 2]], mode="REFLECT"),
    **given("SpaceToBatchND BatchToSpaceND", f(2, 4, 1), [2], [[1, 1]]),
    **given("Slice", X, [0, 1], [-1, 2]),
    **given("ScatterNd", ROWS, X, [3, 3]),
    **given("Gather", X, [1, 1]),
    **given("GatherV2", X, [2, 2], 1),
    **given(
        "TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin", f(3, 3), ROWS, Y
    ),
    **given("GatherNd", X, [[1, 2]]),
    **given("Unique UniqueWithCounts", [3, 1, 3], out_idx=I32),
    **given("DynamicPartition", V, [1, 0, 1], num_partitions=2),
    **given("DynamicStitch", [[2, 0], [1]], [f(2), f(1)]),
    **given("ReverseSequence", X, [2, 3], seq_dim=1, batch_dim=0),
    **given("Select", TRUTHS, X, Y),
    **given("SelectV2", TRUTHS[:, None], X, V),
    **given("OneHot", [1, 0], 3, 2.0, 0.5),
    **given("TopKV2", X, 2, Tk=I32, index_type=I32),
    **given("InTopKV2", X, [0, 1], 1),
    **given("InTopK", X, [0, 1], k=2),
    **given("LowerBound UpperBound", [[1, 3]], [[3, 0]], out_type=I32),
    **given("StridedSlice", X, [1], [0], [-1], end_mask=1),
    **given("StridedSliceGrad", [4], [1], [4], [2], f(2)),
    **given("BiasAdd BiasAddV1", X, V),
    **given("Conv2D DepthwiseConv2dNative", IMAGE, f(2, 2, 2, 2), **FLAT),
    **given("Conv3D", VOLUME, f(2, 2, 2, 1, 1), **DEEP),
    **given("Conv2DBackpropInput", [1, 5, 5, 1], f(2, 2, 1, 2), IMAGE, **FLAT),
    **given("Conv3DBackpropInputV2", [1, 4, 4, 4, 1], f(2, 2, 2, 1, 1), VOLUME, **DEEP),
    **given("MaxPool AvgPool", IMAGE, **POOL),
    **given("MaxPool3D AvgPool3D", VOLUME, **POOL_3D),
    **given("DepthToSpace SpaceToDepth", f(1, 2, 2, 4), block_size=2),
    **given("LRN", IMAGE, depth_radius=1),
    **given("ResizeBilinear ResizeNearestNeighbor ResizeBicubic", IMAGE, [3, 6], **CORNERS),
    **given("SparseSoftmaxCrossEntropyWithLogits", X, [2, 0]),
    **given("SoftmaxCrossEntropyWithLogits", X, Y / Y.sum(1)[:, None]),
    **dict.fromkeys(
        ["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"],
        lambda out, kind: out.op(kind, IMAGE, *NORM, is_training=False)[:1],
    ),
    **dict.fromkeys(
        ["FusedBatchNormGrad", "FusedBatchNormGradV2"],
        lambda out, kind: out.op(kind, IMAGE, IMAGE * 2, *NORM[:2], NORM[3], is_training=False)[:3],
    ),
    "FusedBatchNormGradV3": lambda out, kind: out.op(
        kind, IMAGE, IMAGE * 2, *NORM[:2], NORM[3], NORM[3], is_training=False
    )[:3],
    **given("RandomUniform RandomStandardNormal TruncatedNormal", [2], dtype=F),
    **given("RandomUniformInt", [2], 0, 5),
    **given("StatelessRandomUniform StatelessRandomNormal StatelessTruncatedNormal", [2], SEED, dtype=F),
    **given("StatelessRandomUniformInt", [2], SEED, 0, 5),
    **given("Multinomial", X, 2, output_dtype=I64),
    **given("StatelessMultinomial", X, 2, SEED, output_dtype=I64),
    **given("StringLower StringUpper StringStrip StringLength", WORDS),
    **given("Substr", WORDS, 1, 2),
    **given("RegexReplace", WORDS, "[a-c]", "-"),
    **given("RegexFullMatch", WORDS, "a.*"),
    **given("StaticRegexReplace", WORDS, pattern="[a-c]", rewrite="-"),
    **given("StaticRegexFullMatch", WORDS, pattern="a.*"),
    **given("StringToNumber", ["1.5"], out_type=F),
    **given("AsString", X, precision=2),
    **given("UnicodeScript", [97]),
    **given("StringToHashBucket StringToHashBucketFast", WORDS, num_buckets=99),
    **given("StringToHashBucketStrong", WORDS, num_buckets=99, key=[1, 2]),
    **given("StringJoin", [WORDS, "x"], separator="+"),
    **given("ReduceJoin", WORDS, 0, separator="+"),
    **given("UnsortedSegmentJoin", WORDS, [1, 1], 2),
    **given("StringSplit StringSplitV2", WORDS, " "),
    **given("StringFormat", [BITS], template="is %s"),
    **given("DecodeRaw", ["abcd"], out_type=tf.int16),
    **given("UnicodeDecode UnicodeDecodeWithOffsets", WORDS, input_encoding="UTF-8", Tsplits=I64),
    **given("UnicodeEncode", [97, 228], long(0, 2), output_encoding="UTF-8"),
    **given("UnicodeTranscode", WORDS, input_encoding="UTF-8", output_encoding="UTF-16-BE"),
    **given(
        "StringNGrams",
        WORDS,
        long(0, 2),
        separator="_",
        ngram_widths=[2],
        left_pad="<",
        right_pad=">",
        pad_width=1,
        preserve_short_sequences=False,
    ),
    **given("DecodeJpeg", PICTURE),
    **given("DecodePng", PICTURE, dtype=tf.uint8),
    **given("DecodeImage", PICTURE, dtype=tf.uint8, expand_animations=False),
    "ParseTensor": lambda out, kind: out.op(kind, out.op("SerializeTensor", X), out_type=F),
    **given("ParseExample", [EXAMPLE], np.empty(0, object), ["a"], ["b"], [V], sparse_types=[I64], dense_shapes=[(3,)]),
    **given(
        "ParseExampleV2",
        [EXAMPLE],
        np.empty(0, object),
        ["a"],
        ["b"],
        np.empty(0, object),
        [V],
        num_sparse=1,
        sparse_types=[I64],
        dense_shapes=[(3,)],
        ragged_value_types=[],
        ragged_split_types=[],
    ),
    **given("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", X, [1, 0, 1], [0, 0, 2]),
    **given(
        "SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments",
        X,
        [1, 0],
        [0, 0],
        2,
    ),
    **given("SparseToDense", PLACES, SIZES, f(2), 7),
    **given("SparseReshape", PLACES, SIZES, [-1]),
    **given("SparseReorder", PLACES[::-1], f(2), SIZES),
    **given("SparseSlice", PLACES, f(2), SIZES, [1, 0], [2, 2]),
    "SparseFillEmptyRows": lambda out, kind: out.op(kind, PLACES, f(2), SIZES, 7)[:3],
    **given("SparseTensorDenseMatMul", PLACES, f(2), SIZES, X),
    **given(
        "SparseCross",
        [PLACES],
        [WORDS],
        [SIZES],
        [long([1], [2], [3])],
        hashed_output=True,
        num_buckets=9,
        hash_key=5,
        out_type=I64,
        internal_type=I64,
    ),
    **given("RaggedTensorToTensor", long(-1, 3), V, 7, [long(0, 1, 3)], row_partition_types=["ROW_SPLITS"]),
    **given("RaggedRange", [0, 2], [2, 5], 1, Tsplits=I64),
    **given("Bincount DenseBincount", [1, 1, 0], 3, V),
    **given("RaggedBincount", long(0, 1, 3), [1, 1, 0], 2, V),
    **given("Bitcast", X, type=I32),
    **given("UnravelIndex", [4], [2, 3]),
    **given("DiagPart MatrixSquareRoot LogMatrixDeterminant", SQUARE),
    **given("Polygamma Zeta", [2.0, 3.0, 2.0], V),
    **given("MatrixDiagV3", V, 1, -1, -1, 0),
    **given("MatrixDiagPartV3", X, 0, 0),
    **given("MatrixSetDiagV3", X, f(2), 0),
    **dict.fromkeys(["Svd", "SelfAdjointEigV2"], lambda out, kind: out.op(kind, SQUARE @ SQUARE.T)[0]),
    **given("FFT FFT2D FFT3D IFFT IFFT2D IFFT3D", np.complex64(f(2, 2, 3) * (1 + 2j))),
    **{
        f"RFFT{name}": lambda out, kind, n=n: out.op(kind, f(4, 4, 4), [4] * n, Tcomplex=tf.complex64)
        for n, name in FOURIER
    },
    **{
        f"IRFFT{name}": lambda out, kind, n=n: out.op(kind, np.complex64(f(4, 4, 3)), [4] * n, Treal=F)
        for n, name in FOURIER
    },
    **given("CropAndResize", IMAGE, [[0.1, 0.2, 0.9, 0.7]], [0], [2, 3]),
    **given("AdjustContrastv2 AdjustHue AdjustSaturation", f(2, 2, 3), 0.3),
    **given("ExtractImagePatches", IMAGE, ksizes=[1, 2, 2, 1], rates=[1] * 4, **FLAT),
    **given("EncodeBase64 DecodeBase64", ["abcd"]),
    **given("NonMaxSuppressionV2", BOXES, V, 2, 0.5),
    **given("NonMaxSuppressionV3", BOXES, V, 2, 0.5, 0.0),
    **given("StatelessRandomUniformV2 StatelessRandomNormalV2 StatelessTruncatedNormalV2", [2], *PHILOX, dtype=F),
    **given("StatelessRandomUniformIntV2", [2], *PHILOX, 0, 5),
    **given("StatelessRandomUniformFullIntV2", [2], *PHILOX, dtype=I64),
    **given("StatelessRandomUniformFullInt", [2], SEED, dtype=I64),
    "Const": lambda out, kind: out.tensor(X),
}


def sample(*kinds):
    return lambda make: SAMPLES.update(dict.fromkeys(kinds, make))


def after(out, steps, kind, *inputs, **attributes):
    with out.after(*steps):
        return out.step(kind, *inputs, **attributes)


@sample("NoOp", "Assert", "PrintV2")
def effect(out, kind):
    inputs = {"NoOp": [], "Assert": [True, [X]], "PrintV2": [""]}[kind]
    return after(out, [out.step(kind, *inputs)], "Identity", X).outputs


SLOTS = {"GradientDescent": [0.5, Y], "Momentum": [None, 0.5, Y, 0.9], "Adagrad": [None, 0.5, Y]}
SLOTS |= {"RMSProp": [None, None, 0.5, 0.9, 0.8, 0.1, Y], "Adam": [None, None, 0.9, 0.8, 0.5, 0.9, 0.8, 0.1, Y]}
CHANGES = {f"{prefix}Apply{name}": inputs for name, inputs in SLOTS.items() for prefix in ("", "Resource")}
CHANGES |= {f"{x}SparseApplyMomentum": [None, 0.5, Y[:1], [1], 0.9] for x in ("", "Resource")}
CHANGES |= {f"{x}SparseApplyAdagrad": [None, 0.5, Y[:1], [1]] for x in ("", "Resource")}
CHANGES |= {f"Assign{name}{suffix}": [Y] for name in ("", "Add", "Sub") for suffix in ("", "VariableOp")}
CHANGES |= {
    f"{x}Scatter{name}": [[1], Y[:1]]
    for name in ("Update", "Add", "Sub", "Mul", "Max", "Min")
    for x in ("", "Resource")
}
READS = {
    "IsVariableInitialized": {},
    "VarIsInitializedOp": {},
    "VariableShape": {"out_type": I32},
    "DisableCopyOnRead": {},
}
READS |= {"ResourceGather": {"dtype": F}, "ResourceGatherNd": {"dtype": F}, "Variable": {}}


@sample(*CHANGES, *READS)
def on_a_variable(out, kind):
    resource, steps = kind != "Variable" and signature_of(kind).inputs[0].type == "resource", []

    def variable():
        source = "VarHandleOp" if resource else "Variable" if kind == "Variable" else "VariableV2"
        handle = out.op(source, dtype=F, shape=(2, 3), shared_name=f"{kind}_{len(steps)}")
        steps.append(out.step("AssignVariableOp" if resource else "Assign", handle, Y * Y))
        return handle

    handle = variable()
    others = [variable() if x is None else x for x in CHANGES.get(kind, [[1]] * ("Gather" in kind))]
    step = steps[0] if kind == "Variable" else after(out, steps, kind, handle, *others, **READS.get(kind, {}))
    value = after(out, [step], "ReadVariableOp", handle, dtype=F) if resource else after(out, [step], "Neg", handle)
    return value.outputs + (step.outputs if kind in READS and kind != "Variable" else [])


@sample(*(kind for kind in OPS if kind.startswith(("TensorList", "EmptyTensorList"))))
def on_a_list(out, kind):
    items, dtype = out.op("TensorListFromTensor", X, [3]), {"element_dtype": F}
    inputs = {
        "GetItem": [1, [3]], "SetItem": [1, V], "Resize": [2], "Length": [], "Gather": [[1], [3]], "ConcatV2": [-1, []],
        "ScatterIntoExistingList": [Y, [1, 0]], "PushBack": [V], "Stack": [[3]],
    }.get(kind.removeprefix("TensorList"))  # fmt: skip
    if kind in ("EmptyTensorList", "TensorListReserve"):
        result = out.op("TensorListPushBack", out.op(kind, [3], -(kind[0] == "E"), **dtype), V)
    else:
        typed = dtype if "element_dtype" in signature_of(kind).attributes else {}
        result = items if inputs is None else out.step(kind, items, *inputs, **typed).outputs[0]
    return out.op("TensorListStack", result, [3], **dtype) if result.dtype is tf.variant else result


@sample("TensorArrayV3")
def on_an_array(out, kind):
    handle, flow = out.op(kind, 3, dtype=F, clear_after_read=False)
    flow = out.op("TensorArrayWriteV3", handle, 2, V, out.op("TensorArrayScatterV3", handle, [1, 0], X, flow))
    results = [
        out.op(f"TensorArray{name}V3", handle, at, flow, dtype=F) for name, at in (("Read", 1), ("Gather", [2, 0]))
    ]
    results += [out.op("TensorArraySizeV3", handle, flow), out.op("TensorArrayConcatV3", handle, flow, dtype=F)[0]]
    closed = after(out, [x.step for x in results], "TensorArrayCloseV3", handle)
    pushed = out.op("StackPushV2", out.op("StackV2", 1, elem_type=F), V)
    return [*results, *after(out, [closed], "Identity", pushed).outputs]


@sample("HashTableV2", "HashTable", "InitializeTableV2", "MutableHashTableV2")
def on_a_table(out, kind):
    suffix, types = "V2" * kind.endswith("V2"), {"key_dtype": S, "value_dtype": I64, "shared_name": kind}
    table = out.op(kind.replace("Initialize", "Hash"), **types)
    fill = {"HashTableV2": "LookupTableImportV2", "MutableHashTableV2": "LookupTableInsertV2"}
    steps = [out.step(fill.get(kind, f"InitializeTable{suffix}"), table, WORDS, long(4, 5))]
    results = []
    if kind.startswith("Mutable"):
        steps = [after(out, steps, "LookupTableRemoveV2", table, WORDS[:1])]
        results = after(out, steps, "LookupTableExportV2", table, Tkeys=S, Tvalues=I64).outputs
    found = after(out, steps, f"LookupTableFind{suffix}", table, [" cd", "x"], np.int64(-1))
    return results + found.outputs + after(out, steps, f"LookupTableSize{suffix}", table).outputs


def function(out, kind):
    block = Block(out, title=kind)
    block.parameters = [block.argument(F)]
    with out.inside(block):
        out.finish(block, [out.op(kind, *block.parameters)])
    return block


@sample("PartitionedCall", "StatefulPartitionedCall", "Case", "StatelessCase", "StatelessIf")
def calling(out, kind):
    first, second = function(out, "Exp"), function(out, "Neg")
    if "Call" in kind:
        return out.op(kind, [X], Tout=[F], f=first)
    if "Case" in kind:
        return out.op(kind, 1, [X], Tout=[F], branches=[first, second])
    return out.op(kind, True, [X], Tout=[F], then_branch=first, else_branch=second)


@sample("If", "While", "StatelessWhile")
def control(out, kind):
    x = out.tensor(Y)
    if kind == "If":
        return out.cond(False, lambda: [x + 1], lambda: [x * x])
    (result,) = out.loop(lambda turn, _: turn < 3, lambda _, y: [out.op("Tanh", y * x)], [X])
    result.step.kind = kind
    return result


@sample("Switch", "RefSwitch")
def branch_of_1x(out, kind):
    no, yes = out.op("Switch", X, True)
    return out.op("Merge", [out.op("Neg", no), out.op("Exp", yes)])


# Only a reference may go through the first two; the rest read or write files, or are fed.
ELSEWHERE = {"RefSwitch", "RefMerge", "SaveV2", "RestoreV2", "MergeV2Checkpoints", "ShardedFilename", "ReadFile"}
ELSEWHERE |= {
    "InitializeTableFromTextFile",
    "InitializeTableFromTextFileV2",
    "Placeholder",
    "PlaceholderV2",
    "DecodeBmp",
}
ELSEWHERE |= {"ScalarSummary", "HistogramSummary", "ImageSummary", "MergeSummary"}  # in a recorded program of 1.x
del SAMPLES["RefSwitch"]


def build():
    """The graph. An op's results are `KIND/result_N`, and the gradients by its constants `KIND/gradient_N`."""
    out, pairs = Writer(), {}
    plain = [
        x
        for x in OPS
        if x not in SAMPLES and signature_of(x).inputs and {a.type for a in signature_of(x).inputs} == {"T"}
    ]
    plain = [x for x in plain if x not in ELSEWHERE and not signature_of(x).inputs[0].repeats]
    plain = [x for x in plain if not any(part in x for part in ("Pool", "Backprop", "LRNGrad", "Resize", "Serialize"))]
    defaults = {x: lambda out, kind: out.op(kind, *[Y / 2, Y * Y, Y][: len(signature_of(kind).inputs)]) for x in plain}
    for kind, make in sorted((defaults | SAMPLES).items()):
        out.scope, first = kind, len(out.graph.steps)
        out.forget_order()
        results = make(out, kind)
        results = results if isinstance(results, list) else [results]
        xs = [
            step.outputs[0] for step in out.graph.steps[first:] if step.kind == "Const" and step.outputs[0].dtype is F
        ]
        ys = [y for y in results if y.dtype is F and not kind.startswith((*RANDOM, "Fused")) and kind not in CHANGES]
        try:
            grads = backward(out, ys, [out.op("Cos", y) for y in ys], xs)
        except Unwritable:
            grads = []
        for name, wires in (("result", results), ("gradient", filter(None, grads))):
            for place, x in enumerate(wires):
                pairs[f"{kind}/{name}_{place}"] = step = out.step("Identity", x)
                step.name = f"{kind}/{name}_{place}"
    return Serializer().add_graph(out.graph), list(pairs)


_RUN = """
import sys, numpy as np, tensorflow.compat.v1 as tf
graph_def = tf.GraphDef.FromString(open(sys.argv[1], "rb").read())
found = {}
with tf.Session(graph=tf.Graph()) as session:
    tf.import_graph_def(graph_def, name="")
    for name in sys.argv[3:]:
        try:
            x = np.asarray(session.run(name + ":0"))
            found[name] = np.array(repr(x.tolist())) if x.dtype.kind in "OS" else x
        except tf.errors.OpError as error:
            print(name, error.message[-300:])
np.savez_compressed(sys.argv[2], **found)
"""

if __name__ == "__main__":
    graph_def, names = build()
    with tempfile.NamedTemporaryFile() as file:
        file.write(graph_def.SerializeToString())
        file.flush()
        subprocess.run([sys.argv[1], "-E", "-c", _RUN, file.name, RECORDED, *names], check=True)
