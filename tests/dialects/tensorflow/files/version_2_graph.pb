
ô
xPlaceholder*
shape
:*e
_pangradYW{"kind": "Placeholder", "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}*
dtype0
™
mulMulx*ö
_pangradçä{"kind": "op", "op": "Mul", "arguments": {"x": 2, "y": {"tensor": "x:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
Æ
addAddmul*ú
_pangradèå{"kind": "op", "op": "Add", "arguments": {"x": {"tensor": "mul:0"}, "y": 1}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
«
Atan2Atan2xadd*Æ
_pangrad°û{"kind": "op", "op": "Atan2", "arguments": {"y": {"tensor": "x:0"}, "x": {"tensor": "add:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
∏
SoftplusSoftplusx*û
_pangradëé{"kind": "op", "op": "Softplus", "arguments": {"features": {"tensor": "x:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
›
matrix_transposematrix_transposex*≥
_pangrad¶£{"kind": "op", "op": "matrix_transpose", "arguments": {"a": {"tensor": "x:0"}, "conjugate": false}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
Ã
pinvpinvx*∫
_pangrad≠™{"kind": "op", "op": "pinv", "arguments": {"a": {"tensor": "x:0"}, "rcond": null, "validate_args": false}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
Ë
	diag_part	diag_partx*Ã
_pangradøº{"kind": "op", "op": "diag_part", "arguments": {"input": {"tensor": "x:0"}, "k": 0, "padding_value": 0, "align": "RIGHT_LEFT"}, "version": 2, "inner": false, "outputs": [[[2], "float32"]]}
õ
diag
MatrixDiag	diag_part*˚
_pangradÓÎ{"kind": "op", "op": "MatrixDiag", "arguments": {"diagonal": {"tensor": "diag_part:0"}, "k": 0, "num_rows": -1, "num_cols": -1, "padding_value": 0, "align": "RIGHT_LEFT"}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
π
Mul_1Mulx*ß
_pangradöó{"kind": "op", "op": "ScalarMul", "arguments": {"scalar": 2.0, "x": {"tensor": "x:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
∏
DivNoNanDivNoNanx*û
_pangradëé{"kind": "op", "op": "ReciprocalNoNan", "arguments": {"x": {"tensor": "x:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
π
SiluSilux*ß
_pangradöó{"kind": "op", "op": "Silu", "arguments": {"features": {"tensor": "x:0"}, "beta": 1.0}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
Œ
ComplexComplexx*∂
_pangrad©¶{"kind": "op", "op": "Complex", "arguments": {"real": {"tensor": "x:0"}, "imag": {"tensor": "x:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "complex64"]]}
µ
RealRealComplex*ù
_pangradêç{"kind": "op", "op": "Real", "arguments": {"input": {"tensor": "Complex:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
Õ
zeroszeros*º
_pangradØ¨{"kind": "op", "op": "zeros", "arguments": {"shape": [2, 2], "dtype": {"dtype": "float32"}, "layout": null}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
§
tracetracex*ê
_pangradÉÄ{"kind": "op", "op": "trace", "arguments": {"x": {"tensor": "x:0"}}, "version": 2, "inner": false, "outputs": [[[], "float32"]]}
œ
add_1Addzerostrace*≤
_pangrad•¢{"kind": "op", "op": "Add", "arguments": {"x": {"tensor": "zeros:0"}, "y": {"tensor": "trace:0"}}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
–
strided_slicestrided_slicex*¨
_pangradüú{"kind": "op", "op": "strided_slice", "arguments": {"tensor": {"tensor": "x:0"}, "parts": [0]}, "version": 2, "inner": false, "outputs": [[[2], "float32"]]}
“
strided_slice_1strided_slicex*¨
_pangradüú{"kind": "op", "op": "strided_slice", "arguments": {"tensor": {"tensor": "x:0"}, "parts": [1]}, "version": 2, "inner": false, "outputs": [[[2], "float32"]]}
ú
LinSpaceLinSpacestrided_slicestrided_slice_1*Â
_pangradÿ’{"kind": "op", "op": "LinSpace", "arguments": {"start": {"tensor": "strided_slice:0"}, "stop": {"tensor": "strided_slice_1:0"}, "num": 2, "axis": 1}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
Á
l2_normalizel2_normalizex*≈
_pangrad∏µ{"kind": "op", "op": "l2_normalize", "arguments": {"x": {"tensor": "x:0"}, "axis": null, "epsilon": 1e-12, "dim": 1}, "version": 2, "inner": false, "outputs": [[[2, 2], "float32"]]}
æ
stackstackAtan2Softplusmatrix_transposepinvdiagMul_1DivNoNanSiluRealadd_1LinSpacel2_normalize*¬
_pangradµ≤{"kind": "op", "op": "stack", "arguments": {"values": [{"tensor": "Atan2:0"}, {"tensor": "Softplus:0"}, {"tensor": "matrix_transpose:0"}, {"tensor": "pinv:0"}, {"tensor": "diag:0"}, {"tensor": "Mul_1:0"}, {"tensor": "DivNoNan:0"}, {"tensor": "Silu:0"}, {"tensor": "Real:0"}, {"tensor": "add_1:0"}, {"tensor": "LinSpace:0"}, {"tensor": "l2_normalize:0"}], "axis": 0}, "version": 2, "inner": false, "outputs": [[[12, 2, 2], "float32"]]}
º
outIdentitystack*£
_pangradñì{"kind": "op", "op": "Identity", "arguments": {"input": {"tensor": "stack:0"}}, "version": 2, "inner": false, "outputs": [[[12, 2, 2], "float32"]]}