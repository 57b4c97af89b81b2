"""An experiment's pictures, and their likeness beside people's confusions."""

from __future__ import annotations

import numpy as np

from gems_lang.experiments.experiment import Experiment, Likeness
from gems_lang.experiments.people.observed import observations
from gems_lang.experiments.trials.recorded import shown_items
from gems_lang.plumbing.formatting import counted
from gems_lang.views.document.blocks import Block, Foldout, Gallery, Heading, Picture, Section, Tile
from gems_lang.views.plots.likeness import Confusions

_FIRST_SHOWN = 24
_PAIRS = 6


def confusions_in(experiment: Experiment) -> Confusions | None:
    """People's trials by pair of items, if the data say what was shown."""
    likeness, people = experiment.likeness, observations(experiment)
    if not (likeness and people and (shown := shown_items(experiment))):
        return None
    found = Confusions.of(likeness, shown, people)
    return found if len(found.pair) else None


def _images(likeness: Likeness, *indices: int) -> list[str]:
    return [likeness.thumbnails[index] for index in indices] if likeness.thumbnails else []


def _pairs(likeness: Likeness, confusions: Confusions | None) -> list[Block]:
    """The most and the least alike of the pairs that people saw."""
    values = np.array(likeness.values)
    trials = confusions.tally() if confusions else np.ones(values.shape)
    errors = confusions.tally(confusions.wrong) if confusions else None
    pairs = np.argwhere(np.triu(trials, 1))
    pairs = pairs[np.argsort(-values[tuple(pairs.T)], kind="stable")].tolist()

    def tile(one: int, other: int) -> Tile:
        lines = [f"{likeness.items[one]} and {likeness.items[other]}"]
        lines.append(f"likeness {values[one, other]:.2f}")
        if errors is not None:
            lines.append(f"{errors[one, other]:,.0f} of {trials[one, other]:,.0f} wrong")
        return Tile(_images(likeness, one, other), lines)

    count = max(1, min(_PAIRS, len(pairs) // 2))
    return [
        Heading("The most alike"),
        Gallery([tile(*pair) for pair in pairs[:count]]),
        Heading("The least alike"),
        Gallery([tile(*pair) for pair in pairs[: -count - 1 : -1]]),
    ]


def pictures_section(likeness: Likeness | None, confusions: Confusions | None) -> Section:
    """Empty if the experiment has no likenesses."""
    if likeness is None:
        return Section("Likeness", [])
    pictured = any(likeness.thumbnails)
    noun = "picture" if pictured else "item"
    words = f"Each pair of the {counted(len(likeness.items), noun)} has a likeness from 0 to 1"
    words += f", from {likeness.source}." if likeness.source else "."
    words += " Likenesses are given, not fitted."
    tiles = [Tile(_images(likeness, at), [str(item)]) for at, item in enumerate(likeness.items)]
    first, rest = tiles[:_FIRST_SHOWN], tiles[_FIRST_SHOWN:]
    more = Foldout(counted(len(rest), "more picture"), [Gallery(rest)]) if rest else None
    matrix = f"The likeness of each pair, with like {noun}s together."
    if confusions:
        matrix += " Beside it, people’s errors on the same pairs; a blank pair was never shown."
    bands = (
        f"People’s errors and times against likeness (± 1 SE over trials). A trial’s pair is its "
        f"first {noun} and the other that is most like it."
    )
    return Section(
        "Pictures" if pictured else "Likeness",
        [
            words,
            *([Gallery(first), more] if pictured else []),
            Picture("confusions", bands),
            Picture("likeness", matrix),
            *(_pairs(likeness, confusions) if pictured else []),
        ],
    )
