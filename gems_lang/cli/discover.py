"""`gems discover`: the main job."""

from __future__ import annotations

from gems_lang.cli import options
from gems_lang.cli.options import RulesOption
from gems_lang.cli.report import fresh_rules, print_outcome
from gems_lang.cli.search_options import searches
from gems_lang.experiments.model import Experiment
from gems_lang.runs.request import Request
from gems_lang.workflows.discover import discover


@searches
def command(
    request: Request,
    experiment: Experiment,
    rules: RulesOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Evolve models, simplify them, group them by strategy, and write a report.

    By default there are three runs.
    """
    print_outcome(discover(experiment, rules=fresh_rules(request, rules), request=request), as_json)
