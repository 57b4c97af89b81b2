"""`gems recover`: see whether known models come back from data simulated from them."""

from __future__ import annotations

from typing import Annotated, Any

import typer

from gems_lang.analysis.validation.simulation import Sample
from gems_lang.cli import options
from gems_lang.cli.search_options import SearchCall
from gems_lang.workflows.recover import named_models, recover


def _simulated(metavar: str, text: str, default: float) -> Any:
    text = f"{text}. Default: as in the trial-level data, else {default}."
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Simulated studies")


def command(
    call: SearchCall,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="FILE", help="The known models.")
    ] = None,
    repeats: Annotated[
        int | None,
        typer.Option(metavar="N", help="Studies of each model, and shuffles. Default: 10."),
    ] = None,
    participants: Annotated[int | None, _simulated("N", "People", Sample.participants)] = None,
    trials: Annotated[
        int | None, _simulated("N", "Trials for each person and condition", Sample.trials)
    ] = None,
    trial_spread: Annotated[
        float | None, _simulated("SHARE", "SD of time between trials", Sample.trial_spread)
    ] = None,
    participant_spread: Annotated[
        float | None, _simulated("SHARE", "SD of time between people", Sample.participant_spread)
    ] = None,
    condition_spread: Annotated[
        float | None,
        _simulated("SHARE", "SD of time between a person's conditions", Sample.condition_spread),
    ] = None,
    error_spread: Annotated[
        float | None, _simulated("SHARE", "SD of error rates between people", Sample.error_spread)
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Count how often known models are found again in simulated data, with a shuffled control."""
    known = named_models(files) if files else None
    with call.searching(list((known or {}).values())) as (experiment, keywords):
        recovery = recover(
            known,
            experiment,
            repeats=repeats,
            participants=participants,
            trials=trials,
            trial_spread=trial_spread,
            participant_spread=participant_spread,
            condition_spread=condition_spread,
            error_spread=error_spread,
            **keywords,
        )
    options.print_outcome(recovery, as_json)
