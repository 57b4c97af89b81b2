"""A search's ladder, without the results folder and report that `discover` adds."""

from gems_lang.search.options import SearchOptions
from gems_lang.search.theories.ladder import ladder_of
from gems_lang.search.theories.run import TheoryRun


def ladder(experiment, seed):
    search = TheoryRun(experiment, SearchOptions(), seed)
    while not search.done:
        search.step()
    return ladder_of(search.models)
