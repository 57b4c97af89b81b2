"""How each node of a drawn tree looks: its colour by kind of operator, its mark and its branch."""

from __future__ import annotations

from dataclasses import dataclass

from gems_lang.analysis.dataflow.roles import roles
from gems_lang.experiments import effects
from gems_lang.experiments.model import Operator
from gems_lang.language.formatting import printable
from gems_lang.language.program import Program
from gems_lang.scoring.scores import Given
from gems_lang.views.operators import experiment_to_show, operators_of
from gems_lang.views.plots import style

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
_OTHER = Look("other", "#c795c4", style.PURPLE)
_MASKED = Look("masked: runs, to no effect", "#ffffff", style.INK, dashed=True)
_DEAD = Look("dead: never runs", "#ffffff", "#bbbbbb", style.GREY, dashed=True)
LOOKS = (_CONTROL, _LOOK, _MEMORY, _THINK, _RESPOND, _WAIT, _OTHER, _MASKED, _DEAD)

_BY_EFFECT = {
    **dict.fromkeys(effects.CONTROLS, _CONTROL),
    **dict.fromkeys(effects.WAITS, _WAIT),
    **dict.fromkeys((effects.LOOK, effects.LOOK_THERE, effects.FOR_EACH), _LOOK),
    **dict.fromkeys((effects.STORE, effects.RECALL), _MEMORY),
    **dict.fromkeys((effects.RESPOND, effects.RESPOND_WITH), _RESPOND),
}
_BY_ROLE = {"dead": _DEAD, "masked": _MASKED}


@dataclass(frozen=True)
class Tree:
    """A program ready to draw. `branches` holds the word on the line into each node."""

    program: Program
    caption: str
    labels: tuple[str, ...]
    looks: tuple[Look, ...]
    branches: tuple[str, ...]


def _look(operator: Operator | None, arity: int) -> Look:
    if operator is None:
        return _CONTROL if arity else _OTHER
    return _BY_EFFECT.get(operator.effect, _THINK)


def tree_of(program: Program, given: Given, mark: bool = False, caption: str = "") -> Tree:
    """A program's nodes, with the dead and masked ones marked if asked."""
    operators = operators_of(program, experiment_to_show(program, given))
    looks = list(map(_look, operators, program.arities))
    labels = [printable(name, _LONGEST_LABEL) for name in program.names]
    for position, role in enumerate(roles(program, given) if mark else ()):
        if role in _BY_ROLE:
            looks[position] = _BY_ROLE[role]
            labels[position] += f" ({role})"
    branches = [""] * program.size
    for position, name in enumerate(program.names):
        if name == "IF":
            for child, word in zip(program.children(position), _BRANCHES, strict=True):
                branches[child] = word
    caption = printable(caption, 100)
    return Tree(program, caption, tuple(labels), tuple(looks), tuple(branches))
