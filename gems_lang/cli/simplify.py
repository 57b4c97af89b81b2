"""`gems simplify`: smaller models with the same behaviour and strategy."""

from __future__ import annotations

from typing import Annotated

import typer

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.cli.reading import models_to_read
from gems_lang.errors import GemsError
from gems_lang.rewriting.forms import group_by_form
from gems_lang.rewriting.reading import read_rules
from gems_lang.rewriting.rewriter import rewrite
from gems_lang.rewriting.simplify import (
    Merged,
    checked_level,
    merge_duplicates,
    simplify_all,
)
from gems_lang.views.text.simplified import (
    Groups,
    Results,
    closing_lines,
    simplified_file,
    simplified_records,
)

# Fewer models are done before another process could start.
_WORTH_SHARING = 1500


def command(
    call: Call,
    files: options.Files,
    level: Annotated[
        str,
        typer.Option(
            metavar="dead|mask|full",
            help="Remove dead code; also turn masked operators into waits; or rewrite fully.",
        ),
    ] = "full",
    explain: Annotated[bool, typer.Option("--explain", help="Show every step.")] = False,
    keep_duplicates: Annotated[
        bool, typer.Option("--keep-duplicates", help="Give one result for each input, in order.")
    ] = False,
    forms: Annotated[
        bool,
        typer.Option(
            "--forms", help="Give one result for all that differ only in the lengths of waits."
        ),
    ] = False,
    rule_files: options.RulesOption = None,
    unverified: Annotated[
        bool,
        typer.Option(
            "--unverified", help="Apply only your rules, unchecked, to programs of any operators."
        ),
    ] = False,
    as_json: options.JsonOption = False,
    jobs: options.JobsOption = None,
    scheduler: options.SchedulerOption = None,
) -> None:
    """Simplify models, keeping their behaviour and strategy, and merge those that coincide."""
    chosen = checked_level(level)
    if unverified and not rule_files:
        raise GemsError("--unverified applies only your own rules. Name them with --rules FILE.")
    if forms and (keep_duplicates or unverified):
        other = "--unverified" if unverified else "--keep-duplicates"
        raise GemsError(f"--forms merges models and scores them, so it cannot go with {other}.")
    options.check_stdin_once([*files, *(rule_files or ())])
    rules = [rule for file in rule_files or () for rule in read_rules(file)]
    results: Results
    if unverified:
        results = [rewrite(model, rules) for model in models_to_read(call.choice, files, True)]
    elif len(models := call.choice.models(files)) < _WORTH_SHARING and jobs is scheduler is None:
        results = simplify_all(models, None, chosen, rules, explain=explain)
    else:
        from gems_lang.cli.progress import TerminalWatcher
        from gems_lang.runs.session import open_workers
        from gems_lang.workflows.simplify import simplify_on

        with open_workers(jobs, scheduler, TerminalWatcher()) as workers:
            results = simplify_on(workers, models, chosen, rules, explain)
    distinct = merge_duplicates(results)
    groups: Groups = _one_each(results) if keep_duplicates else distinct
    if forms:
        groups = group_by_form([result.program for result in results])
    if as_json:
        options.print_json(simplified_records(groups, results, explain, unverified))
    else:
        print(simplified_file(groups, results, explain, unverified), end="")
    for line in closing_lines(results, len(distinct), len(groups) if forms else None, unverified):
        options.say(line)


def _one_each(results: Results) -> list[Merged]:
    return [Merged(one.program, (index,), (one.original,)) for index, one in enumerate(results)]
