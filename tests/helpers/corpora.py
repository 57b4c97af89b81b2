"""The good models of real GP runs, bloat and all, with a plain greedy simplifier's figures."""

import gzip
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gems_lang.experiments.loading.load import experiment
from gems_lang.language.reading.parsing import parse_all


class Corpus(NamedTuple):
    """`dead` and `greedy` are (distinct models, mean size). `floor` counts distinct conducts."""

    name: str
    experiment: str
    setting: str
    dead: tuple[int, float]
    greedy: tuple[int, float]
    floor: int
    strategies: int


CORPORA = [
    Corpus("base", "dmts", "base", (563, 18.24), (464, 13.08), 397, 5),
    Corpus("timings-1", "dmts", "timings-1", (389, 19.03), (250, 11.70), 197, 5),
    Corpus("timings-2", "dmts", "timings-2", (390, 17.42), (212, 11.92), 156, 6),
    Corpus("published", "dmts-published", "base", (803, 20.74), (537, 13.36), 415, 10),
]


@cache
def models_of(corpus):
    """A corpus's models, which remember their experiment."""
    packed = Path(__file__).parents[1] / "data" / "corpora" / f"{corpus.name}.gems.gz"
    context = experiment(corpus.experiment, corpus.setting).context
    text = gzip.decompress(packed.read_bytes()).decode()
    return [model.with_context(context) for model in parse_all(text)]
