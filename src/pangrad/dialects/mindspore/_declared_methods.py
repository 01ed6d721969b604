"""The methods that `public` gives the tensor class, listed for type checkers and editors."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pangrad.dialects.mindspore import _methods
    from pangrad.dialects.mindspore.ops import _arrays, _math, _neural, _pointwise, _random


class DeclaredMethods:
    __slots__ = ()

    if TYPE_CHECKING:
        abs = _pointwise.abs
        acos = _pointwise.acos
        acosh = _pointwise.acosh
        asin = _pointwise.asin
        asinh = _pointwise.asinh
        atan = _pointwise.atan
        atanh = _pointwise.atanh
        ceil = _pointwise.ceil
        conj = _pointwise.conj
        cos = _pointwise.cos
        cosh = _pointwise.cosh
        digamma = _pointwise.digamma
        erf = _pointwise.erf
        erfc = _pointwise.erfc
        erfinv = _pointwise.erfinv
        exp = _pointwise.exp
        expm1 = _pointwise.expm1
        floor = _pointwise.floor
        imag = _pointwise.imag
        isfinite = _pointwise.isfinite
        isinf = _pointwise.isinf
        isnan = _pointwise.isnan
        lgamma = _pointwise.lgamma
        log = _pointwise.log
        log10 = _pointwise.log10
        log1p = _pointwise.log1p
        log2 = _pointwise.log2
        logical_not = _pointwise.logical_not
        negative = _pointwise.negative
        real = _pointwise.real
        reciprocal = _pointwise.reciprocal
        rsqrt = _pointwise.rsqrt
        sigmoid = _pointwise.sigmoid
        sign = _pointwise.sign
        sin = _pointwise.sin
        sinc = _pointwise.sinc
        sinh = _pointwise.sinh
        sqrt = _pointwise.sqrt
        square = _pointwise.square
        tan = _pointwise.tan
        tanh = _pointwise.tanh
        trunc = _pointwise.trunc
        atan2 = _pointwise.atan2
        bitwise_and = _pointwise.bitwise_and
        bitwise_or = _pointwise.bitwise_or
        bitwise_xor = _pointwise.bitwise_xor
        copysign = _pointwise.copysign
        equal = _pointwise.equal
        floor_divide = _pointwise.floor_divide
        fmod = _pointwise.fmod
        greater = _pointwise.greater
        greater_equal = _pointwise.greater_equal
        hypot = _pointwise.hypot
        less = _pointwise.less
        less_equal = _pointwise.less_equal
        logaddexp = _pointwise.logaddexp
        logical_and = _pointwise.logical_and
        logical_or = _pointwise.logical_or
        logical_xor = _pointwise.logical_xor
        maximum = _pointwise.maximum
        minimum = _pointwise.minimum
        multiply = _pointwise.multiply
        not_equal = _pointwise.not_equal
        remainder = _pointwise.remainder
        xlogy = _pointwise.xlogy
        arcsin = _pointwise.arcsin
        floor_div = _pointwise.floor_div
        floor_mod = _pointwise.floor_mod
        absolute = _pointwise.absolute
        arccos = _pointwise.arccos
        arccosh = _pointwise.arccosh
        arcsinh = _pointwise.arcsinh
        arctan = _pointwise.arctan
        arctan2 = _pointwise.arctan2
        arctanh = _pointwise.arctanh
        eq = _pointwise.eq
        ge = _pointwise.ge
        gt = _pointwise.gt
        le = _pointwise.le
        lt = _pointwise.lt
        mul = _pointwise.mul
        ne = _pointwise.ne
        neg = _pointwise.neg

        add = _math.add
        sub = _math.sub
        div = _math.div
        true_divide = _math.true_divide
        pow = _math.pow
        lerp = _math.lerp
        clamp = _math.clamp
        isclose = _math.isclose
        logsumexp = _math.logsumexp
        amax = _math.amax
        amin = _math.amin
        median = _math.median
        cumprod = _math.cumprod
        norm = _math.norm
        matmul = _math.matmul
        mm = _math.mm
        bmm = _math.bmm
        mv = _math.mv
        outer = _math.outer
        inverse = _math.inverse
        det = _math.det
        dot = _math.dot
        inner = _math.inner
        addmm = _math.addmm
        baddbmm = _math.baddbmm
        deg2rad = _math.deg2rad
        bincount = _math.bincount
        clip = _math.clip
        divide = _math.divide
        subtract = _math.subtract

        numel = _arrays.numel
        is_floating_point = _arrays.is_floating_point
        ravel = _arrays.ravel
        t = _arrays.t
        swapaxes = _arrays.swapaxes
        swapdims = _arrays.swapdims
        moveaxis = _arrays.moveaxis
        expand_dims = _arrays.expand_dims
        unsqueeze = _arrays.unsqueeze
        tile = _arrays.tile
        repeat_interleave = _arrays.repeat_interleave
        unbind = _arrays.unbind
        tensor_split = _arrays.tensor_split
        flip = _arrays.flip
        roll = _arrays.roll
        tril = _arrays.tril
        triu = _arrays.triu
        diag = _arrays.diag
        masked_fill = _arrays.masked_fill
        masked_select = _arrays.masked_select
        gather_elements = _arrays.gather_elements
        gather_nd = _arrays.gather_nd
        nonzero = _arrays.nonzero
        topk = _arrays.topk
        movedim = _arrays.movedim

        log_softmax = _neural.log_softmax

        bernoulli = _random.bernoulli
        multinomial = _random.multinomial

        all = _methods.all
        any = _methods.any
        prod = _methods.prod
        count_nonzero = _methods.count_nonzero
        var = _methods.var
        std = _methods.std
        trace = _methods.trace
        diagonal = _methods.diagonal
        round = _methods.round
        softmax = _methods.softmax
        sort = _methods.sort
        argsort = _methods.argsort
        broadcast_to = _methods.broadcast_to
        split = _methods.split
        chunk = _methods.chunk
        narrow = _arrays.narrow
        index_select = _methods.index_select
        scatter = _arrays.scatter
        gather = _methods.gather
        half = _methods.to_half
        float = _methods.to_float
        double = _methods.to_double
        int = _methods.to_int
        long = _methods.to_long
        bool = _methods.to_bool
