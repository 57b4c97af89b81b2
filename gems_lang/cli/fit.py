"""`gems fit`: fit given models' numbers to the data, and compare them."""

from __future__ import annotations

from gems_lang.cli import options
from gems_lang.cli.call import Call
from gems_lang.language.files import format_models
from gems_lang.scoring.scores import score_each
from gems_lang.views.text.scoring import score_lines
from gems_lang.workflows.fit import fit


def command(call: Call, files: options.Files, as_json: options.JsonOption = False) -> None:
    """Fit your own models to the data, compare them by evidence, and print them as fitted."""
    models = options.following(options.read_files(files))
    fits = fit(call.choice.by_evidence(models).bind(models))
    if as_json:
        return options.print_json(fits.to_json())
    scores = enumerate(score_each(fits.models), 1)
    notes = ["\n".join([f"Model {number}", *score_lines(score)]) for number, score in scores]
    notes[0] = f"{fits.summary()}\n\n{notes[0]}"
    return print(format_models(fits.models, notes=notes), end="")
