"""Short forms of library calls, for tests that ask about one thing at a time."""

from gems_lang.analysis.similarity.silhouettes import separation
from gems_lang.analysis.strategy.decisions import strategies_of


def silhouette(groups):
    return separation({str(number): group for number, group in enumerate(groups)}).overall


def strategy_of(model, experiment=None):
    return strategies_of([model], experiment)[0]
