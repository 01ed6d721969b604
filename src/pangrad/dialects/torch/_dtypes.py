"""The element types, by name."""

from pangrad.core import dtypes
from pangrad.dialects.torch._types import DTYPES, ComplexHalf, Float8

bool = DTYPES[dtypes.bool]
uint8, uint16 = DTYPES[dtypes.uint8], DTYPES[dtypes.uint16]
uint32, uint64 = DTYPES[dtypes.uint32], DTYPES[dtypes.uint64]
int8 = DTYPES[dtypes.int8]
int16 = short = DTYPES[dtypes.int16]
int32 = int = DTYPES[dtypes.int32]
int64 = long = DTYPES[dtypes.int64]
bfloat16 = DTYPES[dtypes.bfloat16]
float16 = half = DTYPES[dtypes.float16]
float32 = float = DTYPES[dtypes.float32]
float64 = double = DTYPES[dtypes.float64]
complex32 = chalf = ComplexHalf()
complex64 = cfloat = DTYPES[dtypes.complex64]
complex128 = cdouble = DTYPES[dtypes.complex128]
float8_e4m3fn, float8_e4m3fnuz = Float8("float8_e4m3fn"), Float8("float8_e4m3fnuz")
float8_e5m2, float8_e5m2fnuz = Float8("float8_e5m2"), Float8("float8_e5m2fnuz")
float8_e8m0fnu = Float8("float8_e8m0fnu")
