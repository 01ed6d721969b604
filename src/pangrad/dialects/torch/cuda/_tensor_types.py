"""`torch.FloatTensor` and its kin, for the GPU."""

from pangrad.dialects.torch._tensor_types import ON_GPU

BoolTensor = ON_GPU["BoolTensor"]
ByteTensor = ON_GPU["ByteTensor"]
CharTensor = ON_GPU["CharTensor"]
ShortTensor = ON_GPU["ShortTensor"]
IntTensor = ON_GPU["IntTensor"]
LongTensor = ON_GPU["LongTensor"]
BFloat16Tensor = ON_GPU["BFloat16Tensor"]
HalfTensor = ON_GPU["HalfTensor"]
FloatTensor = ON_GPU["FloatTensor"]
DoubleTensor = ON_GPU["DoubleTensor"]
