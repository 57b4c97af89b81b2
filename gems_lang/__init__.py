"""Evolve, simplify and compare small cognitive models that behave like people.

The public names are listed in `__init__.pyi`. Each is imported when it is first used.
"""

import lazy_loader

from gems_lang.language.program import FORMS as _FORMS
from gems_lang.language.program import Program as _Program

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _node(program: _Program) -> object:
    from gems_lang.language.nodes import nodes_of

    return nodes_of(program)[0]


def _svg(program: _Program) -> object:
    from gems_lang.views.trees.drawing import program_svg

    return program_svg(program)


_FORMS.update(node=_node, svg=_svg)
