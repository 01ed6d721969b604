"""The fields of the messages that hold tensors, examples and checkpoints."""

from pangrad.formats.messages import Field

_TYPES = {
    "DT_INVALID": 0,
    "DT_FLOAT": 1,
    "DT_DOUBLE": 2,
    "DT_INT32": 3,
    "DT_UINT8": 4,
    "DT_INT16": 5,
    "DT_INT8": 6,
    "DT_STRING": 7,
    "DT_COMPLEX64": 8,
    "DT_INT64": 9,
    "DT_BOOL": 10,
    "DT_QINT8": 11,
    "DT_QUINT8": 12,
    "DT_QINT32": 13,
    "DT_BFLOAT16": 14,
    "DT_QINT16": 15,
    "DT_QUINT16": 16,
    "DT_UINT16": 17,
    "DT_COMPLEX128": 18,
    "DT_HALF": 19,
    "DT_RESOURCE": 20,
    "DT_VARIANT": 21,
    "DT_UINT32": 22,
    "DT_UINT64": 23,
    "DT_FLOAT8_E5M2": 24,
    "DT_FLOAT8_E4M3FN": 25,
    "DT_INT4": 29,
    "DT_UINT4": 30,
}

ENUMS = {
    "DataType": _TYPES | {f"{name}_REF": number + 100 for name, number in _TYPES.items() if number},
    "BundleHeaderProto.Endianness": {"LITTLE": 0, "BIG": 1},
}

TENSORS = {
    "TensorProto": [
        Field(1, "dtype", "DataType"),
        Field(2, "tensor_shape", "TensorShapeProto"),
        Field(3, "version_number", "int32"),
        Field(4, "tensor_content", "bytes"),
        Field(5, "float_val", "float", "repeated"),
        Field(6, "double_val", "double", "repeated"),
        Field(7, "int_val", "int32", "repeated"),
        Field(8, "string_val", "bytes", "repeated"),
        Field(9, "scomplex_val", "float", "repeated"),
        Field(10, "int64_val", "int64", "repeated"),
        Field(11, "bool_val", "bool", "repeated"),
        Field(12, "dcomplex_val", "double", "repeated"),
        Field(13, "half_val", "int32", "repeated"),
        Field(16, "uint32_val", "uint32", "repeated"),
        Field(17, "uint64_val", "uint64", "repeated"),
        Field(18, "float8_val", "bytes"),
    ],
    "TensorShapeProto": [Field(2, "dim", "TensorShapeProto.Dim", "repeated"), Field(3, "unknown_rank", "bool")],
    "TensorShapeProto.Dim": [Field(1, "size", "int64"), Field(2, "name", "string")],
}

EXAMPLES = {
    "Example": [Field(1, "features", "Features")],
    "Features": [Field(1, "feature", "Feature", key="string")],
    "Feature": [
        Field(1, "bytes_list", "BytesList", oneof="kind"),
        Field(2, "float_list", "FloatList", oneof="kind"),
        Field(3, "int64_list", "Int64List", oneof="kind"),
    ],
    "BytesList": [Field(1, "value", "bytes", "repeated")],
    "FloatList": [Field(1, "value", "float", "repeated")],
    "Int64List": [Field(1, "value", "int64", "repeated")],
    "SequenceExample": [Field(1, "context", "Features"), Field(2, "feature_lists", "FeatureLists")],
    "FeatureLists": [Field(1, "feature_list", "FeatureList", key="string")],
    "FeatureList": [Field(1, "feature", "Feature", "repeated")],
}

CHECKPOINTS = {
    "SnapshotMetadataRecord": [
        Field(2, "run_id", "string"),
        Field(3, "creation_timestamp", "int64"),
        Field(4, "version", "int64"),
        Field(5, "dtype", "DataType", "repeated"),
        Field(6, "num_elements", "int64"),
        Field(1000, "finalized", "bool"),
    ],
    "BundleHeaderProto": [
        Field(1, "num_shards", "int32"),
        Field(2, "endianness", "BundleHeaderProto.Endianness"),
        Field(3, "version", "VersionDef"),
    ],
    "VersionDef": [
        Field(1, "producer", "int32"),
        Field(2, "min_consumer", "int32"),
        Field(3, "bad_consumers", "int32", "repeated"),
    ],
    "BundleEntryProto": [
        Field(1, "dtype", "DataType"),
        Field(2, "shape", "TensorShapeProto"),
        Field(3, "shard_id", "int32"),
        Field(4, "offset", "int64"),
        Field(5, "size", "int64"),
        Field(6, "crc32c", "fixed32"),
        Field(7, "slices", "TensorSliceProto", "repeated"),
    ],
    "SavedTensorSlices": [Field(1, "meta", "SavedTensorSliceMeta"), Field(2, "data", "SavedSlice")],
    "SavedTensorSliceMeta": [Field(1, "tensor", "SavedSliceMeta", "repeated")],
    "SavedSliceMeta": [Field(1, "name", "string"), Field(2, "shape", "TensorShapeProto"), Field(3, "type", "DataType")],
    "SavedSlice": [Field(1, "name", "string"), Field(2, "slice", "TensorSliceProto"), Field(3, "data", "TensorProto")],
    "TensorSliceProto": [Field(1, "extent", "TensorSliceProto.Extent", "repeated")],
    "TensorSliceProto.Extent": [Field(1, "start", "int64"), Field(2, "length", "int64", oneof="has_length")],
    "TrackableObjectGraph": [Field(1, "nodes", "TrackableObjectGraph.TrackableObject", "repeated")],
    "TrackableObjectGraph.TrackableObject": [
        Field(1, "children", "TrackableObjectGraph.TrackableObject.ObjectReference", "repeated"),
        Field(2, "attributes", "TrackableObjectGraph.TrackableObject.SerializedTensor", "repeated"),
        Field(3, "slot_variables", "TrackableObjectGraph.TrackableObject.SlotVariableReference", "repeated"),
        Field(4, "registered_saver", "RegisteredSaver"),
        Field(5, "has_checkpoint_values", "BoolValue"),
    ],
    "TrackableObjectGraph.TrackableObject.ObjectReference": [
        Field(1, "node_id", "int32"),
        Field(2, "local_name", "string"),
    ],
    "TrackableObjectGraph.TrackableObject.SerializedTensor": [
        Field(1, "name", "string"),
        Field(2, "full_name", "string"),
        Field(3, "checkpoint_key", "string"),
    ],
    "TrackableObjectGraph.TrackableObject.SlotVariableReference": [
        Field(1, "original_variable_node_id", "int32"),
        Field(2, "slot_name", "string"),
        Field(3, "slot_variable_node_id", "int32"),
    ],
    "RegisteredSaver": [Field(1, "name", "string"), Field(2, "object_name", "string")],
    "BoolValue": [Field(1, "value", "bool")],
    "CheckpointState": [
        Field(1, "model_checkpoint_path", "string"),
        Field(2, "all_model_checkpoint_paths", "string", "repeated"),
        Field(3, "all_model_checkpoint_timestamps", "double", "repeated"),
        Field(4, "last_preserved_timestamp", "double"),
    ],
}
