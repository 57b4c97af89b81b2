"""`gems simulate`: trials of people who follow a model."""

from __future__ import annotations

import re
from typing import Annotated, Any

import typer

from gems_lang.cli import options, reading
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.plumbing.formatting import counted
from gems_lang.plumbing.saving import output_format, save_text
from gems_lang.workflows.simulate import simulate

# A signed name such as -0.5-fast can call nothing, and must read back as it is.
_FORMULA = re.compile(r"\s*(?:[=@]|[+-].*[^\w. +-])", re.DOTALL)


def _as_text(cell: Any) -> Any:
    """A cell that a spreadsheet will not calculate."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def command(
    call: Call,
    file: options.File,
    trials: Annotated[int, typer.Option(metavar="N", help="Trials in each condition.")] = 100,
    participants: Annotated[
        int | None,
        typer.Option(metavar="P", help="People who each do them all. Default: one for each trial."),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Default: drawn and told.")] = None,
    out: Annotated[
        str, typer.Option(metavar="FILE.csv", help="Where to save them; - prints them.")
    ] = "-",
    number: Annotated[
        int | None, typer.Option("--model", metavar="N", help="Which model. Default: the first.")
    ] = None,
    force: options.ForceOption = False,
) -> None:
    """Draw trials from a model, as a CSV file that an experiment can read as data."""
    if out != "-":
        output_format(out, ["csv"], force=force)
    if not (models := options.read_files([file])):
        raise GemsError(f"{file} holds no model to simulate.")
    [index] = reading.numbered([1 if number is None else number], len(models), "model")
    chosen = models[index : index + 1]
    [model] = (call.choice.by_evidence(chosen) if chosen[0].parameters else call.choice).bind(
        chosen
    )
    frame = simulate(model, trials=trials, participants=participants, seed=seed)
    which = f" of model {index + 1} of {len(models):,}" if len(models) > 1 else ""
    told = f"{counted(len(frame), 'trial')}{which}, with seed {frame.attrs['seed']}"
    frame["response_time"] = frame.response_time.astype("Int64")
    for name in frame.select_dtypes(exclude="number"):
        frame[name] = frame[name].map({one: _as_text(one) for one in frame[name].unique()})
    text = frame.rename(columns=_as_text).to_csv(index=False, lineterminator="\n")
    if out == "-":
        print(text, end="")
    else:
        save_text(text, out, force=force)
    options.say(f"Drew {told}." if out == "-" else f"Saved {told}, in {out}.")
