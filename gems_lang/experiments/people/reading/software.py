"""What lab software calls things. Each pattern is matched against the `words` of a name or cell."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from gems_lang.experiments.people.columns import words


@dataclass(frozen=True)
class Wording:
    """A test of whether a name or cell is worded in some way."""

    pattern: str

    def __call__(self, text: str) -> bool:
        return re.fullmatch(self.pattern, words(text)) is not None


def _holding(pattern: str) -> Wording:
    return Wording(rf"(.* )?({pattern})( .*)?")


# Columns that tell people apart, the surest first.
_NUMBER = r"( ?(id|nr|no|num|number|code|name|idx|index))?"
PEOPLE = (
    Wording(rf"(participant( private| public)?|proband|teilnehmer|sujet|sujeto){_NUMBER}"),
    Wording(rf"(script )?(subject|subj|sub|sbj|ppn?|ppt|vpn?|observer|person|monkey){_NUMBER}"),
    Wording(r"(prolific|worker|sona|user|jatos result) ?p?id|pid|sid|ssid|run id"),
)
# These may as well number trials or stimuli.
PERHAPS_PEOPLE = Wording(r"id|s|initials|rat|patient|child|user")
DEFAULT_NUMBERS = (0, 1)
PERSON_IN_PATH = re.compile(r"(?<![A-Za-z0-9])sub-[A-Za-z0-9]+")
SESSION_IN_PATH = re.compile(
    r"(?<![a-z])(session|sess|ses|run|block|day|visit)[-_ ]?\d+[-_ /]?", re.IGNORECASE
)

_PRACTICE = r"prac|pract|practi[cs]e\w*|prac(trials?|block|proc|list)|warm ?up|übung\w*|oefen\w*"
PRACTICE = _holding(_PRACTICE)
NOT_PRACTICE = _holding(r"no|non|not|post|after|without|end|done")
PERHAPS_PRACTICE = _holding(r"training|train|demo|example|tutorial|familiari[sz]ation")
PRACTICE_FLAG = Wording(rf"(is )?({_PRACTICE})( (trials?|block|mode|phase))?")
PHASE = _holding(r"(block|trial)(code|name|type)?|phase|part|stage|procedure|running|display|task")
GROUP = _holding(r"group|cond|condition")
# PsychoPy and E-Prime fill these only on the rows of their own loop.
LOOP_COUNTER = Wording(r".* (this ?(rep|trial)? ?n|sample|cycle)")
# OpenSesame repeats these on every row, from the first on which their item has run.
ITEM_COUNTER = Wording(r"count .*")
MAIN_COUNTER = Wording(r"count (main|exp|experiment|experimental|test) .*(loop|sequence)")

# Columns that say which screen a row is about, where there is a row for each screen.
SCREEN = Wording(
    r"zone ?(type|name)|screen( name)?|(response|component|object) (type|name)|sender|display|task"
    r"|(trial|event) ?(type|code|id|part|name|tag)|test part|event|type|routine"
)
NEVER_A_TRIAL = _holding(r"fixation|instructions?")
NO_TRIAL = _holding(
    r"fixation|fix|instructions?|feedback|continue|blank|iti|isi|rest|break|pause|welcome|consent"
    r"|debrief|content|preload|fullscreen|survey"
)
ATTEMPT = Wording(r"attempt( (nr|no|number))?")
GORILLA = Wording(r"zone (type|name)|event index|participant (private|public) id")
TRIAL_NUMBER = Wording(r"trial number")
TIME_LIMIT = _holding(r"time ?limit")
# PsychoPy and E-Prime score every trial of these, timeouts included.
ALWAYS_SCORED = re.compile(r".+\.(corr|acc)", re.IGNORECASE)

_TIMEOUT = r"timed? ?out|too (slow|late)|no ?(resp|response|answer|key)|omission"
TIMEOUT = Wording(rf"{_TIMEOUT}|miss|missed|nr")
NO_KEY = Wording(rf"{TIMEOUT.pattern}|no ?go|withhold")
TIMEOUT_FLAG = Wording(rf"(is )?({_TIMEOUT}|missed)")
STATUS = Wording(r"ended on|status|outcome|result|response type")
TIMEOUT_STATUS = Wording(_TIMEOUT)
OUTCOME = _holding(
    rf"{_TIMEOUT}|miss\w*|errors?|wrong|incorrect|fail\w*|false|resp\w*|keys?|feedback|outcome"
    r"|status|notes?|comments?|no ?go|stop|catch"
)
NO_TIME = (0, -1, -9, -99, -999, -9999)
NINES = (999, 9999, 99999, 999999)
# The column of times, the column that holds its key, and what that holds if none was pressed.
KEY_BESIDE_TIME = (
    (r"(.+)\.rt", r"\1.keys", ()),  # PsychoPy
    (r"(.+)\.rt", r"\1.resp", ()),  # E-Prime
    (r"response_time(.*)", r"response\1", ()),  # OpenSesame
    (r"rt", "key_press", (-1,)),  # jsPsych 6
    (r"rt|reaction.?time|duration", "response", ()),  # jsPsych, Gorilla, lab.js
    (r"latency", "response", (0,)),  # Inquisit
)

SCORES = {
    "correct": (1, "yes", "y", "t", "correct", "hit", "cr", "correct rejection"),
    "wrong": (0, "no", "n", "f", "incorrect", "wrong", "error", "miss", "fa", "false alarm"),
    "timeout": ("timeout", "time out", "timed out", "too slow", "no response", "omission"),
}
ERRORS = Wording(r"(.* )?(is ?)?(errors?|err|incorrect|wrong|fehler)")
KEY_NAMES = {
    "slash": "/",
    "backslash": "\\",
    "period": ".",
    "comma": ",",
    "minus": "-",
    "plus": "+",
    "equal": "=",
    "equals": "=",
    "semicolon": ";",
    "apostrophe": "'",
    "quote": "'",
    "bracketleft": "[",
    "bracketright": "]",
    "spacebar": "space",
    "return": "enter",
}
# {LEFTARROW} in E-Prime, ArrowLeft and KeyF in a browser, num_1 in PsychoPy.
KEY_DRESSING = re.compile(r"\{?(?:arrow ?|num_|numpad|digit|key(?=.$))?(.+?)(?: ?arrow)?\}?")

# What `gems new` takes a column for.
TIME = Wording(
    r"(.* )?(rts?|(response|reaction|resp) ?(time|latency)|latency|reaktionszeit)( .*)?|duration"
)
SCORE = Wording(
    r"(.* )?(is ?)?(corr|correct|acc|accuracy|errors?|err|status|score|hit|korrekt)( raw)?"
    r"|correct (keyboard|mouse) .*"
)
RESPONSE = Wording(r"(.* )?(response|resp|keys?|key ?press(ed)?|choice|button pressed)")
ANSWER = Wording(
    r"(.* )?((corr|correct|right|expected) ?(ans|answer|resp|response|key|button)|cresp)|answer"
)
SUMMARY = _holding(r"avg|average|mean|total|sum|prev|previous|last|time ?stamp")
STAMP = Wording(r".* (started|stopped|(onset|offset|rt) time)")
FACTOR = _holding(
    r"cond\w*|congr\w*|comp|compat\w*|valid\w*|(set ?)?size|load|coh\w*|delay|soa|difficulty"
    r"|present|presence|trial ?(type|code)|switch|match|frequency|lexicality|distance|angle"
)
STIMULUS = _holding(
    r"stim\w*|targets?|probe|cue|prime|word|colou?r|ink|letters?|digits?|numbers?|flankers?|arrows?"
    r"|distract[eo]rs?|items?|image|picture|side|place|location|position|direction|shape|sample"
)
BOOKKEEPING = Wording(
    r"(.* )?(count|this|index|date|time|timestamp|onset|offset|started|stopped|frames?|session|run"
    r"|block|blocknum|age|sex|gender|feedback|version|node|elapsed|practice|zone|screen|timed"
    r"|attempt|ran|order)( .*)?|(trials?|row)( ?(n|nr|no|num|number|id))?|"
)

_KEYS = _holding(r"resp\w*|keys?")
_TELLING = (*PEOPLE, PERHAPS_PEOPLE, LOOP_COUNTER, PRACTICE, SCREEN, TRIAL_NUMBER, _KEYS)


def is_telling(name: str) -> bool:
    """Whether a column is worth reading even if it holds many different cells."""
    return not (STAMP(name) or TIME(name)) and any(wording(name) for wording in _TELLING)


def describes_trials(name: str) -> bool:
    """Whether a column's name says that it is about something other than people."""
    return any(wording(name) for wording in (BOOKKEEPING, FACTOR, STIMULUS, PHASE, SUMMARY, SCORE))


def names_people(name: str, declared: Collection[str | None] = ()) -> bool:
    """Whether a column may hold participants' labels: by its name, or as `declared` to."""
    return name in declared or any(wording(name) for wording in (*PEOPLE, PERHAPS_PEOPLE))
