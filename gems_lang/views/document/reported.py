"""A result that has a document, and so a summary and a page."""

from __future__ import annotations

from typing import Any

from gems_lang.results import Result
from gems_lang.views.document.blocks import Document
from gems_lang.views.document.html import as_html, framed
from gems_lang.views.document.tables import Table
from gems_lang.views.document.text import summary


class Reported(Result):
    """A result that gives its `document`, besides its `_rows`."""

    def document(self) -> Document:
        """The result in words, tables and figures."""
        raise NotImplementedError

    def summary(self) -> str:
        """What the command prints."""
        return summary(self.document())

    @property
    def html(self) -> str:
        """The text of the report."""
        return as_html(self.document())

    def _repr_html_(self) -> str:
        return framed(self.html)

    def __repr__(self) -> str:
        return f"<{self.document().title}>"


class Tabulated(Reported):
    """A result with a document and one tidy table."""

    def table(self) -> Table:
        raise NotImplementedError

    def _rows(self) -> Any:
        return self.table()._rows()
