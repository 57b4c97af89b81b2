#!/usr/bin/env bash
# Writes folders.tar.xz. Run it with the gems of version 0.1.0 on the PATH, never a later one.
set -euo pipefail
archive="$(cd "$(dirname "$0")" && pwd)/folders.tar.xz"
mkdir /tmp/study && cd /tmp/study
trap 'rm -r /tmp/study' EXIT

python - <<'PYTHON'
import random
draws = random.Random(1)
with open("cueing.csv", "w") as file:
    print("person,validity,correct,time", file=file)
    for person in ("anna-k", "boris-l", "chidi-m", "dropped-n"):
        for cue, mean in (("valid", 330), ("invalid", 420)):
            for _ in range(12):
                time = round(mean * draws.lognormvariate(0, 0.08))
                print(person, cue, int(draws.random() < 0.95), time, sep=",", file=file)
PYTHON
cat >cueing.toml <<'TOML'
extends = "posner"
fitness.good = 0.17

[human.data]
file = "cueing.csv"
participant = "person"
condition = "validity"
correct = "correct"
response_time = "time"
exclude = ["dropped-n"]
TOML

small=(--population 60 --generations 4 --seed 1 --jobs 1 --json)
lenient=(--set fitness.good=0.45)
make() { gems "${@:2}" "${small[@]}" --out "$1" >"$1.json"; }
make discover discover "${lenient[@]}" --runs 2
make timed evolve "${lenient[@]}" --evolve-times 30%
make study study "${lenient[@]}" --settings base:2,timings-1
small+=(--population 1000 --generations 40)
make validate validate -e cueing.toml --folds 2
make individuals individuals -e cueing.toml
make conditions discover -e cueing.toml --runs 1 --from validate/fitted.gems
find . -name '*.gems' -exec sh -c 'gems run "$1" --json >"$1.scores"' _ {} \;

rm -r cueing.* ./*/figures ./*/report.html
tar --sort=name --owner=0 --group=0 --numeric-owner -cJf "$archive" .
