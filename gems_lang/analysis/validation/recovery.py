"""What came back from studies that were simulated from known models."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from gems_lang.analysis.validation.winners import NO_GOOD, Winner
from gems_lang.language.program import Program

GRAINS = ("mechanism", "strategy")


@dataclass(frozen=True)
class Truth:
    """A known model, and what was discovered from each study that was simulated from it."""

    name: str
    program: Program
    mechanism: str
    strategy: int
    found: tuple[Winner, ...]

    def kind(self, grain: str) -> str:
        """The name of its "mechanism" or its "strategy"."""
        return self.mechanism if grain == "mechanism" else f"strategy {self.strategy}"

    def confusion(self, grain: str) -> dict[str, int]:
        """How often each kind was discovered, commonest first."""
        return dict(Counter(self._counted_as(one, grain) for one in self.found).most_common())

    def recovered(self, grain: str) -> int:
        """How often its own kind came back."""
        return self.confusion(grain).get(self.kind(grain), 0)

    def _counted_as(self, found: Winner, grain: str) -> str:
        if not found.good:
            return NO_GOOD
        if grain != "mechanism":
            return f"strategy {found.strategy}"
        return self.mechanism if self.mechanism in found.equals else found.mechanism


@dataclass(frozen=True)
class Shuffle:
    """What was discovered with shuffled labels. `claimed` are the measures with an effect."""

    fitted: Winner
    claimed: tuple[str, ...]
