"""For type checkers alone: which function each method of tensors is. A test holds this list complete."""

from pangrad.dialects.torch import (
    _arithmetic,
    _clamping,
    _comparisons,
    _complex,
    _conversions,
    _copies,
    _creation,
    _from_data,
    _gradients,
    _indexing,
    _joining,
    _matrices,
    _memory,
    _pointwise,
    _products,
    _queries,
    _reductions,
    _sampling,
    _shapes,
    _signals,
    _statistics,
    _tensor_types,
    sparse,
    storage,
)
from pangrad.ops.protocols import TensorProtocols


class DeclaredMethods(TensorProtocols):
    add = _arithmetic.add
    add_ = _arithmetic.add_
    addcdiv = addcdiv_ = _arithmetic.addcdiv
    addcmul = addcmul_ = _arithmetic.addcmul
    atan2 = atan2_ = arctan2 = arctan2_ = _arithmetic.atan2
    bitwise_and = bitwise_and_ = _arithmetic.bitwise_and
    bitwise_left_shift = bitwise_left_shift_ = _arithmetic.bitwise_left_shift
    bitwise_or = bitwise_or_ = _arithmetic.bitwise_or
    bitwise_right_shift = bitwise_right_shift_ = _arithmetic.bitwise_right_shift
    bitwise_xor = bitwise_xor_ = _arithmetic.bitwise_xor
    copysign = copysign_ = _arithmetic.copysign
    div = div_ = divide = divide_ = _arithmetic.div
    float_power = _arithmetic.float_power
    floor_divide = floor_divide_ = _arithmetic.floor_divide
    fmod = fmod_ = _arithmetic.fmod
    gcd = gcd_ = _arithmetic.gcd
    heaviside = heaviside_ = _arithmetic.heaviside
    hypot = hypot_ = _arithmetic.hypot
    igamma = igamma_ = _arithmetic.igamma
    igammac = igammac_ = _arithmetic.igammac
    lcm = lcm_ = _arithmetic.lcm
    ldexp = ldexp_ = _arithmetic.ldexp
    lerp = lerp_ = _arithmetic.lerp
    logaddexp = _arithmetic.logaddexp
    logaddexp2 = _arithmetic.logaddexp2
    logical_and = logical_and_ = _arithmetic.logical_and
    logical_or = logical_or_ = _arithmetic.logical_or
    logical_xor = logical_xor_ = _arithmetic.logical_xor
    mul = mul_ = multiply = multiply_ = _arithmetic.mul
    nextafter = nextafter_ = _arithmetic.nextafter
    pow = pow_ = _arithmetic.pow
    remainder = remainder_ = _arithmetic.remainder
    sub = sub_ = subtract = subtract_ = _arithmetic.sub
    true_divide = true_divide_ = _arithmetic.true_divide
    xlogy = xlogy_ = _arithmetic.xlogy

    clamp = clamp_ = clip = clip_ = _clamping.clamp
    clamp_max = clamp_max_ = _clamping.clamp_max
    clamp_min = clamp_min_ = _clamping.clamp_min

    allclose = _comparisons.allclose
    eq = eq_ = _comparisons.eq
    equal = _comparisons.equal
    fmax = _comparisons.fmax
    fmin = _comparisons.fmin
    ge = ge_ = greater_equal = greater_equal_ = _comparisons.ge
    gt = gt_ = greater = greater_ = _comparisons.gt
    isclose = _comparisons.isclose
    isfinite = _comparisons.isfinite
    isinf = _comparisons.isinf
    isnan = _comparisons.isnan
    isneginf = _comparisons.isneginf
    isposinf = _comparisons.isposinf
    isreal = _comparisons.isreal
    where = _comparisons.kept_where
    le = le_ = less_equal = less_equal_ = _comparisons.le
    lt = lt_ = less = less_ = _comparisons.lt
    masked_fill = masked_fill_ = _comparisons.masked_fill
    maximum = _comparisons.maximum
    minimum = _comparisons.minimum
    ne = ne_ = not_equal = not_equal_ = _comparisons.ne
    signbit = _comparisons.signbit

    angle = _complex.angle
    conj = _complex.conj
    conj_physical = conj_physical_ = _complex.conj_physical
    is_conj = _complex.is_conj
    is_neg = _complex.is_neg
    resolve_conj = _complex.resolve_conj
    resolve_neg = _complex.resolve_neg

    clone = _conversions.clone
    contiguous = _conversions.contiguous
    cpu = _conversions.cpu
    cuda = _conversions.cuda
    is_contiguous = _conversions.is_contiguous
    is_pinned = _conversions.is_pinned
    pin_memory = _conversions.pin_memory
    record_stream = _conversions.record_stream
    to = _conversions.to
    bfloat16 = _conversions.to_bfloat16
    bool = _conversions.to_bool
    byte = _conversions.to_byte
    cdouble = _conversions.to_cdouble
    cfloat = _conversions.to_cfloat
    char = _conversions.to_char
    double = _conversions.to_double
    float = _conversions.to_float
    half = _conversions.to_half
    int = _conversions.to_int
    long = _conversions.to_long
    short = _conversions.to_short
    type_as = _conversions.type_as

    new_empty = _creation.new_empty
    new_full = _creation.new_full
    new_ones = _creation.new_ones
    new_zeros = _creation.new_zeros

    new = _from_data.new
    new_tensor = _from_data.new_tensor

    backward = _gradients.backward
    detach = _gradients.detach
    detach_ = _gradients.detach_
    register_hook = _gradients.register_hook
    requires_grad_ = _gradients.requires_grad_
    retain_grad = _gradients.retain_grad
    register_post_accumulate_grad_hook = _gradients.register_post_accumulate_grad_hook

    argwhere = _indexing.argwhere
    gather = _indexing.gather
    index_add = index_add_ = _indexing.index_add
    index_copy = index_copy_ = _indexing.index_copy
    index_fill = index_fill_ = _indexing.index_fill
    index_put = _indexing.index_put
    index_put_ = _indexing.index_put_
    index_select = _indexing.index_select
    masked_scatter = masked_scatter_ = _indexing.masked_scatter
    masked_select = _indexing.masked_select
    nonzero = _indexing.nonzero
    put = put_ = _indexing.put
    scatter = scatter_ = _indexing.scatter
    scatter_add = scatter_add_ = _indexing.scatter_add
    scatter_reduce = scatter_reduce_ = _indexing.scatter_reduce
    take = _indexing.take
    take_along_dim = _indexing.take_along_dim
    unique = _indexing.unique
    unique_consecutive = _indexing.unique_consecutive
    index_reduce = index_reduce_ = _indexing.index_reduce
    nonzero_static = _indexing.nonzero_static

    chunk = unsafe_chunk = _joining.chunk
    dsplit = _joining.dsplit
    hsplit = _joining.hsplit
    split = _joining.split_self
    split_with_sizes = _joining.split_with_sizes
    tensor_split = _joining.tensor_split
    unbind = _joining.unbind
    vsplit = _joining.vsplit

    cholesky = _matrices.cholesky
    cholesky_inverse = _matrices.cholesky_inverse
    cholesky_solve = _matrices.cholesky_solve
    cross = _matrices.cross
    det = _matrices.det
    diag = _matrices.diag
    diag_embed = _matrices.diag_embed
    diagflat = _matrices.diagflat
    diagonal = _matrices.diagonal
    inverse = _matrices.inverse
    logdet = _matrices.logdet
    matrix_exp = _matrices.matrix_exp
    matrix_power = _matrices.matrix_power
    pinverse = _matrices.pinverse
    qr = _matrices.qr
    slogdet = _matrices.slogdet
    svd = _matrices.svd
    tril = tril_ = _matrices.tril
    triu = triu_ = _matrices.triu
    lu = _matrices.lu
    lu_solve = _matrices.lu_solve
    triangular_solve = _matrices.triangular_solve
    geqrf = _matrices.geqrf
    orgqr = _matrices.orgqr
    ormqr = _matrices.ormqr

    apply_ = _memory.apply_
    as_strided = _memory.as_strided
    copy_ = _memory.copy_
    data_ptr = _memory.data_ptr
    fill_ = _memory.fill_
    fill_diagonal_ = _memory.fill_diagonal_
    is_shared = _memory.is_shared
    resize_ = _memory.resize_
    resize_as_ = _memory.resize_as_
    set_ = _memory.set_
    share_memory_ = _memory.share_memory_
    storage_offset = _memory.storage_offset
    stride = _memory.stride
    zero_ = _memory.zero_
    dim_order = _memory.dim_order
    new_empty_strided = _memory.new_empty_strided

    abs = abs_ = absolute = absolute_ = _pointwise.abs
    acos = acos_ = arccos = arccos_ = _pointwise.acos
    acosh = acosh_ = arccosh = arccosh_ = _pointwise.acosh
    asin = asin_ = arcsin = arcsin_ = _pointwise.asin
    asinh = asinh_ = arcsinh = arcsinh_ = _pointwise.asinh
    atan = atan_ = arctan = arctan_ = _pointwise.atan
    atanh = atanh_ = arctanh = arctanh_ = _pointwise.atanh
    bitwise_not = bitwise_not_ = _pointwise.bitwise_not
    ceil = ceil_ = _pointwise.ceil
    cos = cos_ = _pointwise.cos
    cosh = cosh_ = _pointwise.cosh
    deg2rad = deg2rad_ = _pointwise.deg2rad
    digamma = digamma_ = _pointwise.digamma
    erf = erf_ = _pointwise.erf
    erfc = erfc_ = _pointwise.erfc
    erfinv = erfinv_ = _pointwise.erfinv
    exp = exp_ = _pointwise.exp
    exp2 = exp2_ = _pointwise.exp2
    expm1 = expm1_ = _pointwise.expm1
    floor = floor_ = _pointwise.floor
    frac = frac_ = _pointwise.frac
    i0 = i0_ = _pointwise.i0
    lgamma = lgamma_ = _pointwise.lgamma
    log = log_ = _pointwise.log
    log10 = log10_ = _pointwise.log10
    log1p = log1p_ = _pointwise.log1p
    log2 = log2_ = _pointwise.log2
    logical_not = logical_not_ = _pointwise.logical_not
    logit = logit_ = _pointwise.logit
    nan_to_num = nan_to_num_ = _pointwise.nan_to_num
    neg = neg_ = negative = negative_ = _pointwise.neg
    polygamma = polygamma_ = _pointwise.polygamma_of
    positive = _pointwise.positive
    rad2deg = rad2deg_ = _pointwise.rad2deg
    reciprocal = reciprocal_ = _pointwise.reciprocal
    relu = relu_ = _pointwise.relu
    round = round_ = _pointwise.round
    rsqrt = rsqrt_ = _pointwise.rsqrt
    sigmoid = sigmoid_ = _pointwise.sigmoid
    sign = sign_ = sgn = sgn_ = _pointwise.sign
    sin = sin_ = _pointwise.sin
    sinc = sinc_ = _pointwise.sinc
    sinh = sinh_ = _pointwise.sinh
    sqrt = sqrt_ = _pointwise.sqrt
    square = square_ = _pointwise.square
    tan = tan_ = _pointwise.tan
    tanh = tanh_ = _pointwise.tanh
    trunc = trunc_ = fix = fix_ = _pointwise.trunc
    mvlgamma = mvlgamma_ = _pointwise.mvlgamma
    frexp = _pointwise.frexp

    addbmm = addbmm_ = _products.addbmm
    addmm = addmm_ = _products.addmm
    addmv = addmv_ = _products.addmv
    addr = addr_ = _products.addr
    baddbmm = baddbmm_ = _products.baddbmm
    bmm = _products.bmm
    dot = _products.dot
    inner = _products.inner
    kron = _products.kron
    matmul = _products.matmul
    mm = _products.mm
    mv = _products.mv
    outer = ger = _products.outer
    trace = _products.trace
    vdot = _products.vdot

    dim = ndimension = _queries.dim
    element_size = _queries.element_size
    get_device = _queries.get_device
    is_complex = _queries.is_complex
    is_floating_point = _queries.is_floating_point
    is_nonzero = _queries.is_nonzero
    is_same_size = _queries.is_same_size
    is_signed = _queries.is_signed
    item = _queries.item
    numel = nelement = _queries.numel
    numpy = _queries.numpy
    size = _queries.size
    tolist = _queries.tolist

    all = _reductions.all
    amax = _reductions.amax
    amin = _reductions.amin
    aminmax = _reductions.aminmax
    any = _reductions.any
    argmax = _reductions.argmax
    argmin = _reductions.argmin
    count_nonzero = _reductions.count_nonzero
    cummax = _reductions.cummax
    cummin = _reductions.cummin
    cumprod = _reductions.cumprod
    cumprod_ = _reductions.cumprod_
    cumsum = _reductions.cumsum
    cumsum_ = _reductions.cumsum_
    dist = _reductions.dist
    log_softmax = _reductions.log_softmax
    logcumsumexp = _reductions.logcumsumexp
    logsumexp = _reductions.logsumexp
    max = _reductions.max
    mean = _reductions.mean
    min = _reductions.min
    nanmean = _reductions.nanmean
    nansum = _reductions.nansum
    norm = _reductions.norm
    prod = _reductions.prod
    renorm = renorm_ = _reductions.renorm
    softmax = _reductions.softmax
    sum = _reductions.sum

    bernoulli = _sampling.bernoulli
    bernoulli_ = _sampling.bernoulli_
    cauchy_ = _sampling.cauchy_
    exponential_ = _sampling.exponential_
    geometric_ = _sampling.geometric_
    log_normal_ = _sampling.log_normal_
    multinomial = _sampling.multinomial
    normal_ = _sampling.normal_
    random_ = _sampling.random_
    uniform_ = _sampling.uniform_

    adjoint = _shapes.adjoint
    broadcast_to = _shapes.broadcast_to
    expand = _shapes.expand
    expand_as = _shapes.expand_as
    flatten = _shapes.flatten
    flip = _shapes.flip
    fliplr = _shapes.fliplr
    flipud = _shapes.flipud
    movedim = moveaxis = _shapes.movedim
    narrow = _shapes.narrow
    permute = _shapes.permute
    ravel = _shapes.ravel
    repeat = _shapes.repeat
    repeat_interleave = _shapes.repeat_interleave
    reshape = _shapes.reshape
    reshape_as = _shapes.reshape_as
    resize = _shapes.resize
    resize_as = _shapes.resize_as
    roll = _shapes.roll
    rot90 = _shapes.rot90
    select = _shapes.select
    squeeze = _shapes.squeeze
    squeeze_ = _shapes.squeeze_
    sum_to_size = _shapes.sum_to_size
    swapaxes = _shapes.swapaxes
    t = _shapes.t
    t_ = _shapes.t_
    tile = _shapes.tile
    transpose = swapdims = _shapes.transpose
    transpose_ = _shapes.transpose_
    unflatten = _shapes.unflatten
    unfold = _shapes.unfold
    unsqueeze = _shapes.unsqueeze
    unsqueeze_ = _shapes.unsqueeze_
    view = _shapes.view
    view_as = _shapes.view_as

    stft = _signals.stft
    istft = _signals.istft

    argsort = _statistics.argsort
    bincount = _statistics.bincount
    corrcoef = _statistics.corrcoef
    cov = _statistics.cov
    diff = _statistics.diff
    histc = _statistics.histc
    histogram = _statistics.histogram
    kthvalue = _statistics.kthvalue
    median = _statistics.median
    mode = _statistics.mode
    msort = _statistics.msort
    nanmedian = _statistics.nanmedian
    nanquantile = _statistics.nanquantile
    quantile = _statistics.quantile
    sort = _statistics.sort
    std = _statistics.std
    topk = _statistics.topk
    var = _statistics.var

    narrow_copy = _copies.narrow_copy
    select_scatter = _copies.select_scatter
    slice_scatter = _copies.slice_scatter
    diagonal_scatter = _copies.diagonal_scatter
    as_strided_scatter = _copies.as_strided_scatter

    type = _tensor_types.tensor_type

    to_dense = sparse.to_dense
    to_sparse = to_sparse_coo = sparse.to_sparse
    to_sparse_csr = sparse.to_sparse_csr
    to_sparse_csc = sparse.to_sparse_csc
    sparse_mask = sparse.sparse_mask

    untyped_storage = storage.untyped_storage
    storage = storage.storage
