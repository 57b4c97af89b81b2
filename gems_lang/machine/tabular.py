"""A result that still spells out its own JSON."""

from typing import Any

from gems_lang.results import Result


class Tabular(Result):
    def _record(self) -> Any:
        return self.to_json()
