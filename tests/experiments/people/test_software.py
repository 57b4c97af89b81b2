"""One invented study, saved as each program would save it, gives one set of figures."""

import csv
import io
import json
import random
from statistics import fmean
from types import SimpleNamespace

import openpyxl
import pytest
from command import gems

PEOPLE = ("ana", "ben", "cy")
DEADLINE = 1500


def study(person):
    """Four trials of practice, then forty, with errors and timeouts."""
    chance = random.Random(person)
    for n in range(44):
        answer, other = chance.sample("fj", 2)
        missed, wrong = n in (9, 20, 30), n % 7 == 5
        time = round(chance.gauss(900 if n < 4 else 400 + 80 * (n % 2), 50))
        yield SimpleNamespace(
            who=PEOPLE.index(person) + 1,
            n=n,
            practice=n < 4,
            validity=("valid", "invalid")[n % 2],
            answer=answer,
            key=None if missed else other if wrong else answer,
            ok=int(not (missed or wrong)),
            rt=None if missed else time,
            late=DEADLINE + round(chance.uniform(-1, 16), 1),
        )


EVERYBODY = [trial for person in PEOPLE for trial in study(person)]
REAL = [trial for trial in EVERYBODY if not trial.practice]


def table(rows, separator=",", **dialect):
    rows = list(rows)
    text = io.StringIO()
    names = list({name: None for row in rows for name in row})
    writer = csv.DictWriter(text, names, delimiter=separator, **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def psychopy():
    def rows(person):
        yield {"welcome.keys": "space", "welcome.rt": 5.2, "participant": person}
        for t in study(person):
            loop, key = ("trials", "key_resp") if t.practice else ("trials_2", "key_resp_2")
            yield {"validity": t.validity, "corrAns": t.answer, f"{loop}.thisN": t.n} | {
                f"{key}.keys": t.key or "None",
                f"{key}.corr": t.ok,
                f"{key}.rt": t.rt and t.rt / 1000,
                f"{key}.started": 3.1 * t.n,
                "participant": person,
            }
        yield {"bye.keys": "space", "bye.rt": 1.5, "participant": person}

    files = {f"{p}_cueing_2024-03-01.csv": "\ufeff" + table(rows(p)) for p in PEOPLE}
    return files, 'correct = "key_resp_2.corr"\nresponse_time = "key_resp_2.rt"\nunit = "s"'


def eprime():
    rows = (
        {"ExperimentName": "cue", "Subject": t.who, "Session": 1, "Validity": t.validity}
        | {"Procedure[Trial]": "PracProc" if t.practice else "TrialProc", "Probe.ACC": t.ok}
        | {"Probe.CRESP": t.answer, "Probe.RESP": t.key, "Probe.RT": t.rt or 0}
        | {"Probe.RTTime": 90_000 + 3000 * t.n, "Probe.OnsetTime": 89_000 + 3000 * t.n}
        for t in EVERYBODY
    )
    text = "C:\\Lab\\merged.emrg3\r\n" + table(rows, "\t")
    return {
        "merged.txt": text.encode("utf-16")
    }, 'correct = "Probe.ACC"\nresponse_time = "Probe.RT"'


def opensesame():
    def rows(person):
        for t in study(person):
            yield {
                "acc": 80,
                "avg_rt": 500 + t.n,
                "correct": t.ok,
                "correct_response": {"f": "z;y", "j": "/"}[t.answer],
                "count_experimental_loop": "NA" if t.practice else 0,
                "count_practice_loop": 0,
                "response": {"f": "zy"[t.n % 2], "j": "slash", None: "None"}[t.key],
                "response_time": t.rt or t.late,
                "subject_nr": 0,
                "timeout": DEADLINE,
                "validity": t.validity,
            }

    files = {f"{p}.csv": table(rows(p), quoting=csv.QUOTE_ALL) for p in PEOPLE}
    keys = 'response = "response"\ncorrect_response = "correct_response"'
    return files, f'{keys}\nresponse_time = "response_time"'


def jspsych_rows(person):
    plugin = {"trial_type": "html-keyboard-response"}
    yield {"trial_type": "instructions", "rt": 8000, "view_history": [{"page_index": 0}]}
    for t in study(person):
        shared = plugin | {"validity": t.validity, "phase": "practice" if t.practice else "main"}
        yield shared | {"task": "cross", "rt": None, "response": None}
        response = {"f": " ", "j": "ArrowUp", None: None}[t.key]
        yield shared | {"task": "probe", "rt": t.rt, "response": response, "correct": bool(t.ok)}
        yield shared | {"task": "feedback", "rt": None, "response": None, "correct": bool(t.ok)}
    yield {"trial_type": "survey-text", "rt": 15000, "response": {"age": "20"}}


JSPSYCH = 'correct = "correct"\nresponse_time = "rt"'


def jspsych_csv():
    return {f"{p}.csv": table(jspsych_rows(p), quoting=csv.QUOTE_ALL) for p in PEOPLE}, JSPSYCH


def jatos():
    lines = (json.dumps([row | {"workerId": p} for row in jspsych_rows(p)]) for p in PEOPLE)
    return {"results.txt": "\n".join(lines)}, JSPSYCH


def nested_json():
    people = [{"subject": p, "data": {"trials": list(jspsych_rows(p))}} for p in PEOPLE]
    return {"all.json": json.dumps({"study": "cue", "people": people}, indent=1)}, JSPSYCH


def gorilla():
    def rows():
        for t in EVERYBODY:
            shared = {"Participant Public ID": "BLIND", "Participant Private ID": 8800 + t.who}
            shared |= {"display": "practice" if t.practice else "trial", "validity": t.validity}
            for zone, time in (("fixation", 250.2), ("timelimit_screen", 100 + t.n / 10)):
                yield shared | {"Zone Type": zone, "Reaction Time": time, "Correct": 0}
            yield shared | {
                "Zone Type": "response_keyboard" if t.key else "timelimit_screen",
                "Reaction Time": t.rt or t.late,
                "Response": t.key,
                "Correct": t.ok,
                "Incorrect": 1 - t.ok,
                "Timed Out": None if t.key else 1,
            }

    text = table(rows()) + "END OF FILE\n"
    return {"data_exp_1-v2.csv": text}, 'correct = "Correct"\nresponse_time = "Reaction Time"'


def inquisit():
    rows = (
        {"date": 30124, "subject": t.who, "blockcode": "practiceblock" if t.practice else "test"}
        | {"trialcode": t.validity, "response": {"f": 33, "j": 36, None: 0}[t.key]}
        | {"correct": t.ok, "latency": t.rt or round(t.late)}
        for t in EVERYBODY
    )
    keys = 'condition = "trialcode"\ncorrect = "correct"\nresponse_time = "latency"'
    return {"cue.iqdat": table(rows, "\t")}, keys


def psytoolkit():
    def line(t):
        status = 3 if t.key is None else 2 - t.ok
        block = "practice" if t.practice else "real"
        return f"{block} {t.validity} {status} {t.rt or DEADLINE} \n"

    keys = 'columns = ["block", "validity", "status", "rt"]\ncorrect = "status"\n'
    keys += 'codes = { correct = 1, wrong = 2, timeout = 3 }\nresponse_time = "rt"'
    return {f"cue.{p}.txt": "".join(map(line, study(p))) for p in PEOPLE}, keys


def bids():
    def rows(person, run):
        for t in list(study(person))[4 + 20 * run :][:20]:
            yield {"onset": t.n, "trial_type": "rest", "correct": "n/a", "response_time": "n/a"}
            scores = (t.ok, t.rt / 1000) if t.key else ("n/a", "n/a")
            yield {"onset": t.n + 0.5, "trial_type": t.validity} | dict(
                zip(("correct", "response_time"), scores, strict=True)
            )

    files = {
        f"sub-{p}/ses-{run}/beh/sub-{p}_ses-{run}_task-cue_events.tsv": table(rows(p, run), "\t")
        for p in PEOPLE
        for run in (0, 1)
    }
    keys = 'condition = "trial_type"\ncorrect = "correct"\nresponse_time = "response_time"'
    return files, keys + '\nunit = "s"'


def labjs():
    def rows(person):
        for t in study(person):
            shared = {"validity": t.validity, "practice": str(t.practice).lower()}
            yield shared | {"sender": "Fixation", "duration": 500.1, "ended_on": "timeout"}
            yield (
                shared
                | {"sender": "Probe", "duration": t.rt or t.late, "response": t.key}
                | {
                    "ended_on": "response" if t.key else "timeout",
                    "correct": str(bool(t.ok)).lower() if t.key else None,
                }
            )
            yield shared | {"sender": "Trial", "duration": 2000 + t.n, "ended_on": "completion"}

    keys = 'correct = "correct"\nresponse_time = "duration"'
    return {f"{p}/data.csv": table(rows(p)) for p in PEOPLE}, keys


def tidy(missing):
    for t in REAL:
        yield {"pp": t.who, "validity": t.validity, "acc": t.ok, "RT": t.rt or missing(t)}


TIDY = 'correct = "acc"\nresponse_time = "RT"'


def r_table():
    lines = ['"pp";"validity";"acc";"RT"']
    for n, row in enumerate(tidy(lambda t: "NA"), 1):
        time = row["RT"] if row["RT"] == "NA" else f"{row['RT']},0"
        truth = "TRUE" if row["acc"] else "FALSE"
        lines.append(f'"{n}";{row["pp"]};"{row["validity"]}";{truth};{time}')
    return {"cue.csv": "\n".join(lines)}, TIDY


def excel():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the study"])
    sheet, rows = book.create_sheet("Trials"), list(tidy(lambda t: "#N/A"))
    for row in (["Cueing, spring term"], [], list(rows[0]), *(list(r.values()) for r in rows)):
        sheet.append(row)
    sheet.append(["Mean", None, "=AVERAGE(C4:C123)", 440])
    book.save(saved)
    return {"cue.xlsx": saved.getvalue(), "~$cue.xlsx": b"\x00lock"}, TIDY


def timeouts_as(missing):
    def saved():
        return {"cue.csv": table(tidy(missing))}, TIDY

    return saved


SAVERS = {
    saver.__name__: saver
    for saver in (psychopy, eprime, opensesame, jspsych_csv, jatos, nested_json, gorilla, inquisit)
} | {saver.__name__: saver for saver in (psytoolkit, bids, labjs, r_table, excel)}
SAVERS |= {
    f"timeouts as {code!r}": timeouts_as(lambda t, code=code: code)
    for code in (0, -1, -999, 999, 9999, DEADLINE, "timeout", ".")
}
SAVERS["timeouts about the deadline"] = timeouts_as(lambda t: t.late)
SAVERS["a deadline for each condition"] = timeouts_as(lambda t: 1200 + 800 * (t.n % 2))


def save(folder, name):
    files, keys = SAVERS[name]()
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    first = next(iter(files))
    return "*/" * first.count("/") + "*." + first.rpartition(".")[2], keys


def assert_right(task):
    checked = gems("check", task, "--json").json
    assert checked["participants"] == len(PEOPLE)
    assert {one["name"] for one in checked["by_condition"]} == {"valid", "invalid"}
    for found, condition in zip(checked["by_condition"], checked["conditions"], strict=True):
        own = [trial for trial in REAL if trial.validity == found["name"]]
        assert (found["trials"], found["timeouts"]) == (len(own), sum(not t.key for t in own))
        assert found["error_time"] == pytest.approx(fmean(t.rt for t in own if t.key and not t.ok))
        assert found["correct_time"] == pytest.approx(fmean(t.rt for t in own if t.ok))
        assert condition["human"]["accuracy"] == pytest.approx(fmean(t.ok for t in own))


@pytest.mark.parametrize("name", SAVERS)
def test_naming_the_columns_is_enough(tmp_path, write, name):
    pattern, keys = save(tmp_path, name)
    assert_right(write(f'extends = "posner"\n[human.data]\nfile = "{pattern}"\n{keys}'))


@pytest.mark.parametrize("name", SAVERS)
def test_a_draft_reads_the_data_rightly_as_it_stands(tmp_path, name):
    pattern, _ = save(tmp_path / "data", name)
    task = tmp_path / "task.toml"
    columns = ["--columns", "block,validity,status,rt"] * (name == "psytoolkit")
    done = gems("new", task, "--data", tmp_path / "data" / pattern, *columns)
    assert done.status == 0, done.err
    assert str(tmp_path) not in task.read_text()
    assert_right(task)


def test_a_draft_takes_the_stimuli_from_the_data_and_says_what_is_left_to_do(tmp_path, write):
    rows = (
        {"stimulus": f"<b>{t.answer}</b>", "letter": t.answer.upper(), "cue valid?": t.n % 2}
        | {"key": t.key, "corrAns": t.answer, "rt": t.rt}
        for t in REAL
    )
    task = tmp_path / "task.toml"
    assert gems("new", task, "--data", write(table(rows), "data.csv")).status == 0
    checked = gems("check", task, "--json").json
    assert (checked["stimuli"], checked["responses"]) == (["letter"], ["f", "j"])
    assert [one["name"] for one in checked["conditions"]] == ["cue-valid", "not-cue-valid"]
    assert any("what was on screen" in point for point in checked["to_do"])
    assert "No mistakes" not in gems("check", task).err
