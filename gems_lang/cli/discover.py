"""`gems discover`: the main job."""

from __future__ import annotations

from gems_lang.cli import options
from gems_lang.cli.search_options import SearchCall
from gems_lang.workflows.discover import discover


def command(
    call: SearchCall, rules: options.RulesOption = None, as_json: options.JsonOption = False
) -> None:
    """Find the models that explain an experiment's data, and write a report.

    Under evidence: one run, which gives a ladder of fitted models with one chosen.
    Under the papers' fitness: three runs, whose good models are simplified and grouped by strategy.
    """
    with call.searching() as (experiment, keywords):
        options.print_outcome(discover(experiment, rules=rules, **keywords), as_json)
