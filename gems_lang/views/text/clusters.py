"""Clusters of programs, and how far apart files lie, as plain text."""

from __future__ import annotations

from collections.abc import Iterator

from gems_lang.analysis.similarity.clusters import Clustering
from gems_lang.analysis.similarity.silhouettes import Separation
from gems_lang.language.printing import indented
from gems_lang.plumbing.formatting import counted, numbers_text, printable, text_table, wrapped


def _index(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def cluster_lines(found: Clustering) -> Iterator[str]:
    exceptions = found.exceptions
    counts = (found.models, "model"), (found.clusters, "cluster"), (exceptions, "exception")
    head = ", ".join(counted(len(things), noun) for things, noun in counts)
    yield head + f". Silhouette Index {_index(found.silhouette)}" * (found.silhouette is not None)
    for number, own in enumerate(found.clusters, 1):
        yield f"\nCluster {number}: {counted(own.count, 'model')}. Medoid: model {own.medoid + 1}"
        yield from (f"    {line}" for line in indented(found.models[own.medoid]).splitlines())
    if exceptions:
        yield ""
        yield wrapped(numbers_text(exceptions), "Exceptions: ")


def separation_lines(compared: Separation) -> Iterator[str]:
    numbers = [str(number) for number in range(1, len(compared.names) + 1)]
    rows = [("file", "models", "vs rest", *(f"vs {number}" for number in numbers))]
    for index, name in enumerate(compared.names):
        values = map(_index, (compared.against_rest[index], *compared.pairs[index]))
        rows.append((f"{numbers[index]} {printable(name)}", f"{compared.sizes[index]:,}", *values))
    yield "\nSilhouette Index between files (0: they overlap; 1: wholly apart)"
    yield from text_table(rows)
