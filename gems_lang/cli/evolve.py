"""`gems evolve`: search only."""

from __future__ import annotations

from pathlib import Path

from gems_lang.cli import options
from gems_lang.cli.search_options import SearchCall
from gems_lang.experiments.keys import listing
from gems_lang.workflows.evolve import evolve


def command(call: SearchCall, as_json: options.JsonOption = False) -> None:
    """Search for models that fit the human data. By default there is one run."""
    with call.searching() as (experiment, keywords):
        evolution = evolve(experiment, **keywords)
    out = Path(str(keywords["out"]))
    if as_json:
        options.say(evolution.headline)
        options.print_json(evolution.to_json() | {"out": str(out)})
    else:
        print(evolution.summary())
    names = ["models.gems", *["ladder.gems", "chosen.gems"] * bool(evolution.ladder), "history.csv"]
    options.say(f"Saved {listing(names)} in {out}.")
