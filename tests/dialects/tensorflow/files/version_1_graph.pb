
ô
xPlaceholder*
shape
:*
dtype0*e
_pangradYW{"kind": "Placeholder", "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
‘
mulMulx*ƒ
_pangrad∑¥{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Mul:multiply", "arguments": {"x": 2, "y": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
”
addAddmul*¡
_pangrad¥±{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Add:add", "arguments": {"x": {"tensor": "mul:0"}, "y": 1}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
Ó
Atan2Atan2xadd*’
_pangrad»≈{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Atan2:atan2", "arguments": {"x": {"tensor": "x:0"}, "y": {"tensor": "add:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
€
SoftplusSoftplusx*¡
_pangrad¥±{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Softplus:softplus", "arguments": {"x": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
Å
matrix_transposematrix_transposex*◊
_pangrad «{"kind": "op", "op": "pangrad.dialects.tensorflow.linalg:matrix_transpose:matrix_transpose", "arguments": {"input": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
—
pinvpinvx*ø
_pangrad≤Ø{"kind": "op", "op": "pangrad.dialects.tensorflow.linalg:pinv:pinv", "arguments": {"input": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
‚
	diag_part	diag_partx*∆
_pangradπ∂{"kind": "op", "op": "pangrad.dialects.tensorflow.linalg:diag_part:diag_part", "arguments": {"input": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2], "float32"]]}
ˆ

MatrixDiag
MatrixDiag	diag_part*–
_pangrad√¿{"kind": "op", "op": "pangrad.dialects.tensorflow.linalg:MatrixDiag:diag", "arguments": {"diagonal": {"tensor": "diag_part:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
ﬂ
Mul_1Mulx*Õ
_pangrad¿Ω{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Mul:scalar_mul", "arguments": {"scalar": 2.0, "x": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
‰
DivNoNanDivNoNanx* 
_pangradΩ∫{"kind": "op", "op": "pangrad.dialects.tensorflow.math:DivNoNan:reciprocal_no_nan", "arguments": {"x": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
–
SiluSilux*æ
_pangrad±Æ{"kind": "op", "op": "pangrad.dialects.tensorflow.nn:Silu:silu", "arguments": {"features": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
˜
ComplexComplexx*ﬂ
_pangrad“œ{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Complex:complex", "arguments": {"real": {"tensor": "x:0"}, "imag": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "complex64"]]}
◊
RealRealComplex*ø
_pangrad≤Ø{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Real:real", "arguments": {"x": {"tensor": "Complex:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
Á
zeroszeros*÷
_pangrad…∆{"kind": "op", "op": "pangrad.dialects.tensorflow._arrays:zeros:zeros", "arguments": {"shape": [2, 2], "dtype": {"dtype": "float32"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
—
tracetracex*Ω
_pangrad∞≠{"kind": "op", "op": "pangrad.dialects.tensorflow.linalg:trace:trace", "arguments": {"input": {"tensor": "x:0"}}, "version": 1, "inner": false, "outputs": [[[], "float32"]]}
Ù
add_1Addzerostrace*◊
_pangrad «{"kind": "op", "op": "pangrad.dialects.tensorflow.math:Add:add", "arguments": {"x": {"tensor": "zeros:0"}, "y": {"tensor": "trace:0"}}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
Å
strided_slicestrided_slicex*›
_pangrad–Õ{"kind": "op", "op": "pangrad.dialects.tensorflow._indexing:strided_slice:_subscript", "arguments": {"tensor": {"tensor": "x:0"}, "parts": [0]}, "version": 1, "inner": false, "outputs": [[[2], "float32"]]}
É
strided_slice_1strided_slicex*›
_pangrad–Õ{"kind": "op", "op": "pangrad.dialects.tensorflow._indexing:strided_slice:_subscript", "arguments": {"tensor": {"tensor": "x:0"}, "parts": [1]}, "version": 1, "inner": false, "outputs": [[[2], "float32"]]}
…
LinSpaceLinSpacestrided_slicestrided_slice_1*í
_pangradÖÇ{"kind": "op", "op": "pangrad.dialects.tensorflow._arrays:LinSpace:linspace", "arguments": {"start": {"tensor": "strided_slice:0"}, "stop": {"tensor": "strided_slice_1:0"}, "num": 2, "axis": 1}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
ì
l2_normalizel2_normalizex*Ò
_pangrad‰·{"kind": "op", "op": "pangrad.dialects.tensorflow.nn:l2_normalize:l2_normalize", "arguments": {"x": {"tensor": "x:0"}, "axis": null, "epsilon": 1e-12, "dim": 1}, "version": 1, "inner": false, "outputs": [[[2, 2], "float32"]]}
ı
stackstackAtan2Softplusmatrix_transposepinv
MatrixDiagMul_1DivNoNanSiluRealadd_1LinSpacel2_normalize*Û
_pangradÊ„{"kind": "op", "op": "pangrad.dialects.tensorflow._arrays:stack:_stack", "arguments": {"values": [{"tensor": "Atan2:0"}, {"tensor": "Softplus:0"}, {"tensor": "matrix_transpose:0"}, {"tensor": "pinv:0"}, {"tensor": "MatrixDiag:0"}, {"tensor": "Mul_1:0"}, {"tensor": "DivNoNan:0"}, {"tensor": "Silu:0"}, {"tensor": "Real:0"}, {"tensor": "add_1:0"}, {"tensor": "LinSpace:0"}, {"tensor": "l2_normalize:0"}], "axis": 0}, "version": 1, "inner": false, "outputs": [[[12, 2, 2], "float32"]]}
Ë
outIdentitystack*œ
_pangrad¬ø{"kind": "op", "op": "pangrad.dialects.tensorflow._arrays:Identity:_handle", "arguments": {"input": {"tensor": "stack:0"}}, "version": 1, "inner": false, "outputs": [[[12, 2, 2], "float32"]]}