"""`gems cluster`: similarity, clusters and the map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from os.path import realpath
from pathlib import Path
from typing import Annotated

import typer

from gems_lang.analysis.similarity.clusters import cluster
from gems_lang.analysis.similarity.silhouettes import separation
from gems_lang.cli import options, reading
from gems_lang.cli.call import Call
from gems_lang.errors import GemsError
from gems_lang.plumbing.saving import output_format
from gems_lang.plumbing.text import file_label
from gems_lang.views.plots.similarity import cluster_figure, heat_map_figure, map_figure
from gems_lang.views.plots.style import FIGURE_FORMATS, save_figure
from gems_lang.views.text.clusters import cluster_lines, separation_lines


def command(
    call: Call,
    files: options.Files,
    out: Annotated[
        str | None, typer.Option("--out", metavar="PATH", help="Save the map: .svg, .pdf or .png.")
    ] = None,
    heat_map: Annotated[
        str | None, typer.Option("--heat-map", metavar="PATH", help="Save the heat map likewise.")
    ] = None,
    as_json: options.JsonOption = False,
    any_operators: reading.AnyOperatorsOption = False,
    force: options.ForceOption = False,
) -> None:
    """Cluster models by the similarity of their programs. Several files are also compared."""
    for path in filter(None, (out, heat_map)):
        output_format(path, FIGURE_FORMATS, force=force)
    if out and heat_map and realpath(out) == realpath(heat_map):
        raise GemsError("--out and --heat-map name the same file. Give each its own.")
    lists = [reading.models_to_read(call.choice, [file], any_operators) for file in files]
    groups = dict(zip(_names(files), lists, strict=True))
    found = cluster([model for models in lists for model in models])
    compared = separation(groups) if len(groups) > 1 else None
    if out:
        figure = map_figure(groups, found.points) if compared else cluster_figure(found)
        save_figure(figure, out, force=force)
        options.say(f"Saved the map in {out}")
    if heat_map:
        save_figure(heat_map_figure(groups if compared else found.groups), heat_map, force=force)
        options.say(f"Saved the heat map in {heat_map}")
    if as_json:
        options.print_json(found.to_json() | {"files": compared and asdict(compared)})
    else:
        print(*cluster_lines(found), *(separation_lines(compared) if compared else ()), sep="\n")


def _names(files: Sequence[str]) -> list[str]:
    """The shortest kind of name that tells the files apart."""
    paths = [file_label(file) for file in files]
    for names in ([Path(path).stem for path in paths], paths):
        if len(set(names)) == len(files):
            return names
    return [f"{path} #{number}" for number, path in enumerate(paths, 1)]
