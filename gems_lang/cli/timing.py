"""`gems timing`: response time as formulas, sensitivity to operator times, and fitted times."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from gems_lang.analysis.timing.fitting import TimeFit, fit_times
from gems_lang.analysis.timing.formulas import timing
from gems_lang.analysis.timing.sensitivity import Sensitivity, sensitivity
from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.language.files import format_models
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import indented_table
from gems_lang.plumbing.saving import output_format
from gems_lang.views.plots import style
from gems_lang.views.plots.sensitivity import sensitivity_figure, sensitivity_rows
from gems_lang.views.text.scoring import score_lines
from gems_lang.views.text.timing import fit_lines, timing_latex, timing_lines


def command(
    call: Call,
    files: options.Files,
    latex: Annotated[bool, typer.Option("--latex", help="Print the formulas as LaTeX.")] = False,
    with_sensitivity: Annotated[
        bool,
        typer.Option("--sensitivity", help="Show how far each time can move with the model good."),
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            help="Plot the sensitivity as SVG, PDF or PNG. Several models get numbered files.",
        ),
    ] = None,
    fit: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOUNDS",
            help="Fit times and noise rates, and print a model file. E.g. 30%, input=80:120 "
            "or noise.NAME.probability=0:0.2. Repeatable.",
        ),
    ] = None,
    force: options.ForceOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Give response time as a formula in the operator times; vary or fit those times."""
    with_sensitivity |= out is not None
    if latex and (as_json or fit or with_sensitivity):
        raise GemsError(
            "--latex prints the formulas alone. Give the other options in another call."
        )
    models = call.choice.models(files)
    plots = _plot_paths(out, len(models), force) if out else []
    fits = [fit_times(model, fit) for model in models] if fit else []
    models = [one.model for one in fits] or models
    swept = [sensitivity(model) for model in models] if with_sensitivity else []
    for path, one in zip(plots, swept, strict=False):
        style.save_figure(sensitivity_figure(one), path, force=force)
        options.say(f"Wrote {path}")
    if as_json:
        options.print_json(_records(models, fits, swept))
    elif fit:
        _print_fits(fits, swept)
    elif not models:
        options.say("0 models")
    elif latex:
        print("\n\n".join(f"% {model}\n{timing_latex(timing(model))}" for model in models))
    else:
        _print_formulas(models, swept)


def _plot_paths(out: Path, count: int, force: bool) -> list[Path]:
    """Where the plots go. A name that cannot be used is refused before any work is done."""
    output_format(out, style.FIGURE_FORMATS, force=force or count != 1)
    paths = [out] if count == 1 else [out.with_stem(f"{out.stem}-{n + 1}") for n in range(count)]
    for path in paths:
        output_format(path, style.FIGURE_FORMATS, force=force)
    return paths


def _records(
    models: Sequence[Program], fits: Sequence[TimeFit], swept: Sequence[Sensitivity]
) -> list[dict[str, Any]]:
    records = [timing(model).to_json() for model in models]
    for record, fit in zip(records, fits, strict=False):
        record["fit"] = fit.to_json()
    for record, result in zip(records, swept, strict=False):
        record["sensitivity"] = result.to_json()
    return records


def _sensitivity_lines(result: Sensitivity) -> list[str]:
    title = f"Sensitivity, with the other times fixed (good is fitness {result.good:g} or less):"
    return [title, *indented_table(sensitivity_rows(result), left=5)]


def _print_fits(fits: Sequence[TimeFit], swept: Sequence[Sensitivity]) -> None:
    notes = [fit_lines(one) for one in fits]
    for note, result in zip(notes, swept, strict=False):
        note += _sensitivity_lines(result)
    print(format_models([one.model for one in fits], notes=map("\n".join, notes)), end="")


def _print_formulas(models: Sequence[Program], swept: Sequence[Sensitivity]) -> None:
    for index, model in enumerate(models):
        lines = [f"Model {index + 1}: {model}", "", *timing_lines(timing(model))]
        if swept:
            lines += ["", *score_lines(swept[index].score), *_sensitivity_lines(swept[index])]
        print("\n" * bool(index) + "\n".join(lines))
