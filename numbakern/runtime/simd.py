"""The few instructions that Numba will not choose itself, written in LLVM's portable terms."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from numbakern.runtime.compiled import inlined
from numbakern.runtime.types import Array

WIDTH = 64  # LLVM splits this into whatever registers the processor has


@inlined
def meet_rows(values: Array, rows: Array, strip: Array, minimum: bool, sums: Array) -> None:
    """``sums[:] = Σ values[t] * strip[rows[t]]``, or Σ min. A strip has `WIDTH` columns.

    The sums stay in registers. Numba would load and store them for every term, at half the speed.
    """
    if minimum:
        _sum_minima(values, rows, strip, sums)
    else:
        _sum_products(values, rows, strip, sums)


def _summing(meet: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, rows, strip, sums = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        vector = ir.VectorType(ir.DoubleType(), WIDTH)
        first_lane = ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), None)
        total = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
        table = builder.bitcast(strip.data, vector.as_pointer())
        with cgutils.for_range(builder, values.nitems) as loop:
            x = builder.load(builder.gep(values.data, [loop.index]))
            x = builder.insert_element(ir.Constant(vector, None), x, ir.IntType(32)(0))
            row = builder.zext(builder.load(builder.gep(rows.data, [loop.index])), cgutils.intp_t)
            y = builder.load(builder.gep(table, [row]), align=8)
            term = meet(builder, builder.shuffle_vector(x, x, first_lane), y)
            builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        builder.store(builder.load(total), builder.bitcast(sums.data, vector.as_pointer()), align=8)

    def typed(_: Any, values: Any, rows: Any, strip: Any, sums: Any) -> Any:
        return types.none(values, rows, strip, sums), generate

    return intrinsic(typed)


_sum_products = _summing(lambda build, x, y: build.fmul(x, y, flags=["contract"]))
_sum_minima = _summing(lambda build, x, y: build.select(build.fcmp_ordered("<", x, y), x, y))


@intrinsic  # type: ignore[untyped-decorator]
def stream(_: Any, row: Any, position: Any, value: Any) -> Any:
    """``row[position] = value`` past the cache, which spares reading what is overwritten.

    The row is contiguous. Other threads are sure to see it only after `end_streams`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        bits = ir.IntType(row.dtype.bitwidth)  # processors stream integers, not single floats
        data = context.make_array(row)(context, builder, arguments[0]).data
        target = builder.bitcast(builder.gep(data, [arguments[1]]), bits.as_pointer())
        converted = context.cast(builder, arguments[2], value, row.dtype)
        store = builder.store(builder.bitcast(converted, bits), target)
        store.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))

    return types.none(row, position, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def end_streams(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.fence("seq_cst")

    return types.none(), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefer_wide_vectors(_: Any) -> Any:
    """Let the calling function's loops use 512 bits, where LLVM would stop at 256 on Intel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        # llvmlite's own `add` knows no attributes with values.
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')

    return types.none(), generate
