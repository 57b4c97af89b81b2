"""The one model that stands for each of many searches."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gems_lang.scoring.fitting.fit import Fitted
from gems_lang.scoring.scores import Score

NO_GOOD = "no good model"


@dataclass(frozen=True)
class Winner:
    """The model that stands for a search: its chosen one, or under the papers' objective its
    fittest, and among equals the smallest.

    `score` is against the data that were searched, and `strategy` is a number in a list of
    descriptions. Under the evidence objective, `fit` has the estimates, and `rivals` are the other
    mechanisms that those data cannot tell from this one. `equals` are those among them that
    predict the same, as a scan from either end does if the probe's position was not recorded.
    """

    name: str
    score: Score
    mechanism: str
    strategy: int
    rivals: tuple[str, ...] = ()
    equals: tuple[str, ...] = ()
    fit: Fitted | None = None

    @property
    def good(self) -> bool:
        """A chosen model counts as good, being the best that there is."""
        return self.score.good is not False


def mechanism_names(found: Sequence[Winner]) -> list[str]:
    """Each model's mechanism, with the commonest name standing for its equals."""
    counts = Counter(one.mechanism for one in found)
    return [max(sorted((one.mechanism, *one.equals)), key=counts.__getitem__) for one in found]
