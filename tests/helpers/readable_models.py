"""Small models whose strategies are known, for tests of how models are read and timed."""

from pathlib import Path

from gems_lang.language.files import read

FIGURE_5 = Path(__file__).parents[1] / "data" / "figure-5.gems"
FIRST, SECOND = read(FIGURE_5)

_STORE_BOTH = "(INPUT-TARGET) (PUT-STM) (WAIT-1400) (INPUT-LEFT) (PUT-STM)"


def matching(ending):
    """A DMTS model that stores the target and the left picture, and then does this."""
    return f"(PROGN {_STORE_BOTH} {ending})"


DECIDES_LAST = matching("(IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT))")
BLOATED = matching("(INPUT-RIGHT) (IF (NIL) (PUT-STM) (RESPOND-LEFT))")
FOREIGN = "(ADD (MUL (X) (2.5)) (</SCRIPT><B>$A$&LT (Y)))"
SCANNER = """(PROGN (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE) (WAIT-400)
                    (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-ABSENT)))"""
