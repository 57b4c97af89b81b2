"""A document as one HTML file that needs nothing else. templates/blocks.html has a macro for each
kind of block, named after its class."""

from __future__ import annotations

import math
import re
from base64 import b64encode
from functools import cache
from typing import TYPE_CHECKING

from gems_lang import __version__
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.tables import cell_text

if TYPE_CHECKING:
    from jinja2 import Environment

_MEDIA = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}
_FRAME = (
    '<iframe sandbox="allow-scripts allow-downloads" style="width:100%;height:42em;border:0" '
    'srcdoc="{}"></iframe>'
)


def as_html(document: Document) -> str:
    """The whole file. A section with no blocks is left out."""
    sections = [one for one in document.sections if any(one.blocks)]
    page = _templates().get_template("page.html")
    return page.render(document=document, sections=sections, version=__version__)


def compile_templates() -> None:
    """Do ahead of time what takes most of the first page's."""
    for name in _templates().list_templates():
        _templates().get_template(name)


def framed(html: str) -> str:
    """A page as a notebook shows it: in a frame, which keeps the two style sheets apart."""
    from markupsafe import escape

    return _FRAME.format(escape(html))


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {
        "cell": cell_text,
        "kind": lambda block: type(block).__name__,
        "anchor": lambda title: re.sub(r"\W+", "-", title.lower()),
        "address": lambda data, kind: f"data:{_MEDIA[kind]};base64,{b64encode(data).decode()}",
    }
    templates.tests["finite"] = math.isfinite
    return templates
