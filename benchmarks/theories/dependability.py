"""Whether seeds agree on a mechanism, and whether a textbook model ever beats the chosen one.

    python benchmarks/theories/dependability.py [FOLDER ...]

It runs the bundled tasks, and the task.toml of each folder, which is named for its kind of task.
"""

import sys
from collections import Counter
from pathlib import Path

from choosing import ladder

import gems_lang as gems
from gems_lang.scoring.fitting.fit import fit_program
from gems_lang.search.theories.ladder import mechanism_of

SEEDS = range(1, 11)
STORED = "(INPUT-TARGET) (PUT-STM) (WAIT-FOR-LEFT)"
MATCH = f"""(PROGN {STORED} (INPUT-LEFT) (PUT-STM)
    (IF (COMPARE-1-2) (RESPOND-LEFT) (RESPOND-RIGHT)))"""
LIKEST = f"(PROGN {STORED} (ACCESS-STM-1) (RACE-TO-LIKEST))"
TEXTBOOK = {
    "sternberg": """(PROGN (FOR-EACH-DIGIT (PUT-STM)) (WAIT-FOR-PROBE) (INPUT-PROBE)
        (IF (SCAN-ALL) (RESPOND-PRESENT) (RESPOND-ABSENT)))""",
    "simon": "(PROGN (INPUT-PLACE) (RESPOND-WITH) (INPUT-LETTER) (RESPOND-WITH))",
    "dots": "(PROGN (INPUT-MOTION) (RACE-LEFT-RIGHT))",
    "posner": """(PROGN (WAIT-FOR-CUE) (INPUT-CUE) (LOOK-THERE) (WAIT-FOR-LEFT) (LOOK-AT-ONSET)
        (RESPOND-HERE))""",
    "choice": "(PROGN (INPUT-LEFT) (PUT-STM) (INPUT-RIGHT) (RACE-TWO-LEFT-RIGHT))",
    "visual-search": "(IF (SEARCH-DISPLAY (IS-TWO)) (RESPOND-PRESENT) (RESPOND-ABSENT))",
    "dmts-delays": MATCH,
    "dmts-distractor": MATCH,
    "dnmts": MATCH.replace("(RESPOND-LEFT) (RESPOND-RIGHT)", "(RESPOND-RIGHT) (RESPOND-LEFT)"),
    "dmts-choices": LIKEST,
    "dmts-similar": LIKEST,
}


def main(folders):
    tasks = [(name, name, name) for name in TEXTBOOK]
    tasks += [(f"{one.name}, by its trials", one.name, one / "task.toml") for one in folders]
    print("| Task | Mechanism | Seeds that choose it | Worst total, less the textbook's |")
    print("|---|---|---|---|")
    for label, kind, source in tasks:
        experiment = gems.experiment(source)
        chosen = [ladder(experiment, seed).best for seed in SEEDS]
        [(mechanism, count)] = Counter(map(mechanism_of, chosen)).most_common(1)
        textbook = fit_program(gems.parse(TEXTBOOK[kind]), experiment)
        gap = max(one.total for one in chosen) - textbook.total
        words = ", ".join(sorted(mechanism)) or "–"
        print(f"| {label} | {words} | {count} of {len(SEEDS)} | {gap:+.1f} |", flush=True)


if __name__ == "__main__":
    main([Path(one) for one in sys.argv[1:]])
