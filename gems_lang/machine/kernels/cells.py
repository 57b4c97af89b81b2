"""Kernels for programs as flat code: one cell a node, in prefix order."""

from __future__ import annotations

from gems_lang.machine.backends.backend import kernel
from gems_lang.machine.kernels.layout import ROW_MASK, SPAN_MASK, SPAN_SHIFT, Code, Ops

# Masking an index shows Numba that it is not negative, which spares a check at each access.
INDEX = (1 << 32) - 1


@kernel
def span(code: Code, position: int) -> int:
    """The size of the subtree at a position."""
    # The mask makes the result signed; Numba would mix an unsigned one with others as a float.
    return (code[position & INDEX] & SPAN_MASK) >> SPAN_SHIFT


@kernel
def link(code: Code, start: int, stop: int, ops: Ops) -> bool:
    """Turn operator rows into cells. False unless `code[start:stop]` is exactly one program."""
    for position in range(stop - 1, start - 1, -1):
        row, size = code[position] & ROW_MASK, 1
        for _ in range(ops[row].arity):
            if position + size >= stop:
                return False
            size += span(code, position + size)
        code[position] = row | size << SPAN_SHIFT
    return stop > start and span(code, start) == stop - start
