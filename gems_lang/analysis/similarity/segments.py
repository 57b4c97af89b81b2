"""How alike programs are as text: their segments, and the Jaccard index of those."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from gems_lang.language.reading.parsing import Models, ProgramLike, as_program, as_programs

if TYPE_CHECKING:
    import numpy as np
    from scipy.sparse import csr_matrix

Segment = tuple[str, ...]
"""An operator's name, alone or followed by the names of its children."""


_BLOCK_CELLS = 300_000
_FEWEST_ROWS = 32


def segments(model: ProgramLike) -> frozenset[Segment]:
    """A program's operator names, and each parent's name together with its children's."""
    program = as_program(model)
    names = program.names
    families = [
        (names[position], *(names[child] for child in program.children(position)))
        for position, arity in enumerate(program.arities)
        if arity
    ]
    return frozenset([*zip(names), *families])


def similarity(one: ProgramLike, other: ProgramLike) -> float:
    """The share of two programs' segments that both have, from 0 to 1."""
    first, second = segments(one), segments(other)
    return len(first & second) / len(first | second)


def segment_matrix(
    sets: Sequence[frozenset[Segment]], vocabulary: Sequence[Segment] | None = None
) -> csr_matrix:
    """A row for each set, with 1 in the column of each segment of the vocabulary that it has."""
    import numpy as np
    from scipy.sparse import csr_matrix

    known = sorted(set().union(*sets)) if vocabulary is None else vocabulary
    columns = {segment: column for column, segment in enumerate(known)}
    rows = [sorted(columns[segment] for segment in own if segment in columns) for own in sets]
    indices = np.array([column for row in rows for column in row], np.int64)
    bounds = np.cumsum([0, *map(len, rows)])
    return csr_matrix((np.ones(len(indices), np.float32), indices, bounds), (len(rows), len(known)))


def vectors_of(models: Models) -> csr_matrix:
    """The segment matrix of some models."""
    return segment_matrix([segments(program) for program in as_programs(models)])


def distance_blocks(rows: csr_matrix, columns: csr_matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """The Jaccard distances between two segment matrices, a few rows at a time to save memory."""
    import numpy as np

    step = max(_FEWEST_ROWS, _BLOCK_CELLS // max(1, *columns.shape))
    row_sizes, column_sizes = np.diff(rows.indptr), np.diff(columns.indptr).astype(float)
    for start in range(0, rows.shape[0], step):
        part = slice(start, start + step)
        shared = columns @ rows[part].T.toarray(order="C")
        block = np.add.outer(column_sizes, row_sizes[part])
        block -= shared
        np.divide(shared, block, out=block)
        yield part, np.subtract(1, block, out=block).T


def distances(vectors: csr_matrix) -> np.ndarray:
    """The Jaccard distance of every pair of rows."""
    import numpy as np

    matrix = np.empty((vectors.shape[0],) * 2)
    for part, block in distance_blocks(vectors, vectors):
        matrix[part] = block
    return matrix


def similarity_matrix(models: Models) -> np.ndarray:
    """The similarity of every pair of models."""
    return 1 - distances(vectors_of(models))
