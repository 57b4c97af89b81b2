"""How each node of a drawn tree looks: its colour by kind of operator, its mark and its branch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from gems_lang.analysis.roles import roles
from gems_lang.errors import GemsError
from gems_lang.experiments import effects
from gems_lang.experiments.experiment import Operator
from gems_lang.language.foreign import literal
from gems_lang.language.nodes import Node, walk
from gems_lang.language.program import Program
from gems_lang.plumbing.formatting import printable
from gems_lang.scoring.scores import Given
from gems_lang.views.operators import experiment_to_show, operators_of
from gems_lang.views.plots import style

ByNode = Mapping[str, str] | Callable[[Node], str | None] | None
"""A choice for some nodes: by their operator's name, or by a function that may give None."""

Mark = bool | Callable[[Program], Sequence[str]]
"""Whether to mark dead and masked nodes, or a function that gives each node's role."""

_BRANCHES = ("test", "then", "else")
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Look:
    """A kind of node, as the legend names it."""

    name: str
    fill: str
    stroke: str
    ink: str = style.INK
    dashed: bool = False


# The fills differ in lightness too, which keeps them apart where hues merge.
_CONTROL = Look("control", "#ffffff", style.INK)
_LOOK = Look("look", "#9ad2f7", style.BLUE)
_MEMORY = Look("memory", "#62bf9f", style.GREEN)
_THINK = Look("think", "#faf3a0", "#9a8f00")
_RESPOND = Look("respond", "#f2a05e", style.VERMILION)
_WAIT = Look("wait", "#dedede", style.GREY)
_OPERATOR = Look("operator", "#e6ecf5", style.BLUE)
_TERMINAL = Look("terminal", "#c795c4", style.PURPLE)
_CONSTANT = Look("constant", "#f3e6f2", style.PURPLE)
_MASKED = Look("masked: runs, to no effect", "#ffffff", style.INK, dashed=True)
_DEAD = Look("dead: never runs", "#ffffff", "#bbbbbb", style.GREY, dashed=True)
LOOKS: tuple[Look, ...] = (_CONTROL, _LOOK, _MEMORY, _THINK, _RESPOND, _WAIT)
LOOKS += (_OPERATOR, _TERMINAL, _CONSTANT, _MASKED, _DEAD)

_BY_EFFECT = {
    **dict.fromkeys(effects.CONTROLS, _CONTROL),
    **dict.fromkeys(effects.WAITS, _WAIT),
    **dict.fromkeys((effects.LOOK, effects.LOOK_THERE, effects.FOR_EACH), _LOOK),
    **dict.fromkeys((effects.STORE, effects.RECALL), _MEMORY),
    **dict.fromkeys((effects.RESPOND, effects.RESPOND_WITH), _RESPOND),
}
_BY_ROLE = {"dead": _DEAD, "masked": _MASKED}


@dataclass(frozen=True)
class DrawnTree:
    """A program ready to draw. `branches` holds the word on the line into each node."""

    program: Program
    caption: str
    labels: tuple[str, ...]
    looks: tuple[Look, ...]
    branches: tuple[str, ...]


def _look(operator: Operator | None, name: str, arity: int) -> Look:
    if operator is None:
        return _OPERATOR if arity else _CONSTANT if literal(name) else _TERMINAL
    return _BY_EFFECT.get(operator.effect, _THINK)


def _chosen(program: Program, choice: ByNode) -> dict[int, str]:
    if choice is None:
        return {}
    found = map(choice, walk(program)) if callable(choice) else map(choice.get, program.names)
    return {position: one for position, one in enumerate(found) if one is not None}


def _coloured(colour: str) -> Look:
    """A look of the user's own, which the legend leaves out."""
    from matplotlib.colors import to_hex, to_rgb

    try:
        red, green, blue = to_rgb(colour)
    except ValueError:
        raise GemsError(f'{colour!r} is not a colour, such as "gold" or "#ffd700".') from None
    is_dark = 0.3 * red + 0.59 * green + 0.11 * blue < 0.5
    return replace(_CONTROL, name="", fill=to_hex(colour), ink="#ffffff" if is_dark else style.INK)


def tree_of(
    program: Program,
    given: Given,
    mark: Mark = False,
    caption: str = "",
    own_labels: ByNode = None,
    colours: ByNode = None,
) -> DrawnTree:
    """A program's nodes, with the dead and masked ones marked if asked."""
    operators = operators_of(program, experiment_to_show(program, given))
    looks = list(map(_look, operators, program.names, program.arities))
    names = dict(enumerate(program.names)) | _chosen(program, own_labels)
    labels = [printable(str(name), _LONGEST_LABEL) for name in names.values()]
    for position, colour in _chosen(program, colours).items():
        looks[position] = _coloured(colour)
    marks = mark(program) if callable(mark) else roles(program, given) if mark else ()
    for position, role in enumerate(marks):
        if role in _BY_ROLE:
            looks[position] = _BY_ROLE[role]
            labels[position] += f" ({role})"
    branches = [""] * program.size
    for position, name in enumerate(program.names):
        if name == "IF" and operators[position]:
            for child, word in zip(program.children(position), _BRANCHES, strict=True):
                branches[child] = word
    caption = printable(caption, 100)
    return DrawnTree(program, caption, tuple(labels), tuple(looks), tuple(branches))
