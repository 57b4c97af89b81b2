"""A report: one HTML file that needs nothing else, made of sections.

    held_out = section("Held-out error", "Lower is better.", table, Picture(svg, "Errors"))
    text = page("Validation of dmts", "The models predict new people.", [held_out])

A section holds paragraphs, tables, pictures, and whatever `render` makes of a file in templates/.
All text is escaped.
"""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from markupsafe import Markup

from gems_lang import __version__
from gems_lang.language.formatting import counted, ms, percent
from gems_lang.views.text.tables import Table, cell_text

if TYPE_CHECKING:
    from jinja2 import Environment


@dataclass(frozen=True)
class Picture:
    """A figure, as the contents of an SVG file."""

    svg: bytes
    caption: str

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Section:
    """A part of a page. Its title is also its entry in the page's menu."""

    title: str
    body: Markup

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())


@cache
def _templates() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("gems_lang.views.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.filters |= {"counted": counted, "ms": ms, "percent": percent, "cell": cell_text}
    templates.tests |= {
        "table": lambda block: isinstance(block, Table),
        "picture": lambda block: isinstance(block, Picture),
    }
    return templates


def render(template: str, **values: Any) -> Markup:
    """A file of templates/, filled in."""
    return Markup(_templates().get_template(template).render(values))


def section(title: str, *blocks: str | Markup | Table | Picture | None) -> Section:
    """Blocks in order. Plain text makes a paragraph, and an empty block is left out."""
    return Section(title, render("blocks.html", blocks=list(filter(None, blocks))))


def notice(text: str, command: str = "") -> Markup:
    """A caution that stands out, and the command that answers it."""
    return render("notice.html", text=text, command=command)


def page(title: str, lead: str, sections: Sequence[Section]) -> str:
    """The whole file. `lead` stands under the title."""
    return str(render("base.html", title=title, lead=lead, sections=sections, version=__version__))


def framed(html: str) -> str:
    """A page as a notebook shows it: in a frame, which keeps the two style sheets apart."""
    frame = '<iframe sandbox="allow-scripts" style="width:100%;height:42em;border:0" srcdoc="{}">'
    return str(Markup(frame + "</iframe>").format(html))
