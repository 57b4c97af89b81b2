"""Several faults reported as one error."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from gems_lang.errors import GemsError

MAX_REPORTED = 20


class ManyErrors(GemsError):
    """Several faults. `cause` and `place` are the first one's, and printing shows them all."""

    def __init__(self, errors: tuple[GemsError, ...], more: bool) -> None:
        super().__init__(errors[0].cause, errors[0].place)
        self.args = (errors, more)
        self.errors = errors
        self.more = more

    def __str__(self) -> str:
        count = len(self.errors)
        total = f"These are the first {count} faults; there are more." if self.more else None
        return "\n".join([*map(str, self.errors), total or f"{count} faults in all."])


def raise_all(errors: Iterable[GemsError]) -> None:
    """Raise the errors as one, if there are any. A generator is read only as far as is shown."""
    found: list[GemsError] = []
    more = False
    for error in islice(errors, MAX_REPORTED + 1):
        found += error.errors if isinstance(error, ManyErrors) else [error]
        more = more or (isinstance(error, ManyErrors) and error.more)
    if len(found) == 1:
        raise found[0]
    if found:
        raise ManyErrors(tuple(found[:MAX_REPORTED]), more or len(found) > MAX_REPORTED)
