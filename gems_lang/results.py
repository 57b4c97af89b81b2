"""What every result can do: turn into JSON, and show as a table."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 60


def as_json(value: Any) -> Any:
    """A value as JSON-able data, all the way down.

    A dataclass or named tuple gives its fields, unless it has a `_record` that chooses other keys.
    A value with a text of its own, such as a program, formula or path, gives that text. JSON has
    no infinity or NaN, so they become null.
    """
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    if type(value) is dict:
        return {key: as_json(one) for key, one in value.items()}
    if hasattr(value, "_record"):
        return as_json(value._record())
    if hasattr(value, "_asdict"):
        return as_json(value._asdict())
    if hasattr(value, "tolist"):
        return as_json(value.tolist())
    if isinstance(value, Mapping):
        return as_json(dict(value))
    if isinstance(value, list | tuple):
        return [as_json(one) for one in value]
    if type(value).__str__ is not object.__str__:
        return str(value)
    if is_dataclass(value):
        return as_json(record_of(value))
    raise TypeError(f"a {type(value).__name__} has no form in JSON")


def record_of(value: Any, *names: str) -> dict[str, Any]:
    """The named attributes of a value; with no names, the fields that its repr shows."""
    names = names or tuple(field.name for field in fields(value) if field.repr)
    return {name: getattr(value, name) for name in names}


class Result:
    """A result. As a table it is its `_rows` and, if they do not say it all, a `_caption`."""

    def _rows(self) -> Any:
        """Whatever a DataFrame can be made of: a dict for each row, or a dict of columns."""
        return [self.to_json()]

    def _caption(self) -> str:
        return ""

    def to_json(self) -> Any:
        """The result as its command prints it with --json."""
        return as_json(self)

    def to_frame(self) -> pd.DataFrame:
        """The result as a table."""
        import pandas as pd

        return pd.DataFrame(self._rows())

    def _repr_html_(self) -> str:
        frame, caption = self.to_frame(), self._caption()
        table = frame.to_html(max_rows=_MOST_SHOWN, show_dimensions="truncate", na_rep="–")
        heading = f'<pre style="white-space: pre-wrap">{escape(caption)}</pre>' if caption else ""
        return heading + ("" if caption and frame.empty else table)
