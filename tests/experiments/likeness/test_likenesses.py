import base64
import io
import json
import random
import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.experiment import Likeness
from gems_lang.experiments.likeness import pictures
from gems_lang.experiments.likeness.tables import read_table, table_text
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.people.observed import observations
from gems_lang.experiments.trials.recorded import shown_items

GREYS = 'extends = "dmts"\nlikeness = { pictures = "greys", model = "pixels" }\n'
DATA = """
extends = "dmts"
trials = false
likeness.table = "alike.csv"
[human.data]
file = "data.csv"
response = "side"
correct_response = "side"
shown = { target = "sample", left = "one", right = "other" }
"""


@pytest.fixture
def greys(tmp_path):
    (folder := tmp_path / "greys").mkdir()
    for name, level in (("black", 0), ("dark", 51), ("white", 255)):
        Image.new("L", (90, 60), level).save(folder / f"{name}.png")
    return folder


def test_pixels_give_likenesses_that_are_saved_without_the_folder(greys, write):
    loaded = experiment(write(GREYS))
    assert loaded.likeness.items == ("black.png", "dark.png", "white.png")
    assert loaded.likeness.values == ((1, 0.8, 0), (0.8, 1, 0.2), (0, 0.2, 1))
    assert len(loaded.trials) == 12
    thumbnail = Image.open(io.BytesIO(base64.b64decode(loaded.likeness.thumbnails[1])))
    assert (thumbnail.size, thumbnail.getpixel((0, 0))) == ((72, 48), (51, 51, 51))
    shutil.rmtree(greys)
    text = json.dumps(to_dict(loaded)["definition"])
    assert greys.parent.name not in text
    assert from_dict(json.loads(json.dumps(to_dict(loaded)))) == loaded


def test_likenesses_are_computed_once_and_again_if_a_picture_changes(greys, write, monkeypatch):
    first = experiment(path := write(GREYS))
    with monkeypatch.context() as patch:
        patch.delattr(pictures, "_picture")
        assert experiment(path) == first
    Image.new("RGBA", (10, 10), (0, 0, 0, 0)).save(greys / "dark.png")
    assert experiment(path).likeness.between("dark.png", "white.png") == 1


def test_another_source_replaces_the_likenesses_of_a_loaded_experiment(greys, write):
    table = write("a,b,rating\nblack,dark,7\nblack,white,4\nwhite,dark,1\n", "rated.csv")
    rated = with_overrides(
        experiment(write(GREYS)), {"likeness.table": table, "likeness.scale": [1, 7]}
    )
    assert rated.likeness.between("white", "black") == 0.5
    assert all(rated.likeness.thumbnails)
    again = with_overrides(rated, {"likeness.model": "pixels"})
    assert again.likeness == experiment(write(GREYS)).likeness


def test_faulty_pictures_and_models_are_named(greys, write, monkeypatch):
    path = write(GREYS)

    def refused(cause, *overrides):
        with pytest.raises(GemsError, match=cause):
            experiment(path, overrides=overrides)

    refused("there is no folder", "likeness.pictures=nowhere")
    refused("pixels have no layers", "likeness.layer=top")
    refused("shows drak.png.*Did you mean dark.png", 'items.pictures=["black.png", "drak.png"]')
    monkeypatch.setitem(sys.modules, "torch", None)
    refused(r'pip install "\.\[vision\]"', "likeness.model=some/network")
    (greys / "dark.png").write_bytes((greys / "black.png").read_bytes()[:60])
    refused("dark.png: this picture cannot be read")
    Image.new("1", (9000, 9000)).save(greys / "dark.png")
    refused("dark.png: this picture has over 50,000,000 pixels")


@pytest.mark.parametrize(
    "text",
    [
        ",a,b,c\na,1,0.5,0.1\nb,0.5,1,0.2\nc,0.1,0.2,1\n",
        '"a","b","c"\n"a",1,0.5,0.1\n"b",0.5,1,0.2\n"c",0.1,0.2,1\n',
        "Ratings\n\n;a;b;c\na;;;\nb;0,5;;\nc;0,1;0,2;NA\n",
        "rater,Rating,one,other\n1,0.4,a,b\n2,0.6,A,b\n1,0.1,a,c\n1,0.2,b,c\n",
        "a\tb\t0.4\nb\ta\t0.6\na\tc\t0.1\nb\tc\t0.2\n",
    ],
)
def test_tables_are_square_or_list_pairs(text):
    found = read_table("alike.csv", text)
    assert found == Likeness(("a", "b", "c"), ((1, 0.5, 0.1), (0.5, 1, 0.2), (0.1, 0.2, 1)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,0.5\na,c,0.1\n", "b and c is missing"),
        ("a,b,5\n", "alike.csv:1: 5 is not from 0 to 1"),
        (",a,b\na,0,0.3\nb,0.3,0\n", "look like distances"),
        ("a,b,0.5\na,c,high\n", "alike.csv:2: .* not a number"),
    ],
)
def test_a_doubtful_table_is_refused(text, cause):
    with pytest.raises(GemsError, match=cause):
        read_table("alike.csv", text)


def test_names_stay_text_in_a_saved_table():
    likeness = Likeness(("=1+1.png", "a, b.png"), ((1, 0.5), (0.5, 1)))
    assert "\n=" not in table_text(likeness)
    assert read_table("saved", table_text(likeness)) == likeness


def test_many_pairs_round_to_few_mirrored_classes(write):
    chance, names = random.Random(1), [f"{number}.png" for number in range(60)]
    points = np.random.default_rng(1).random((60, 1, 4))
    values = 1 - np.linalg.norm(points - points.swapaxes(0, 1), axis=2) / 2
    write(table_text(Likeness(tuple(names), values.tolist())), "alike.csv")
    lines = ["sample,one,other,side"]
    for _ in range(3000):
        match, foil = chance.sample(range(60), 2)
        pair = chance.choice([f"{match},{foil},left", f"{foil}.PNG,{match},right"])
        lines.append(f"C:\\pictures\\{match}.png,{pair}")
    write("\n".join(lines), "data.csv")
    loaded = experiment(write(DATA))

    def alike(shown):
        return loaded.likeness.between(shown[1][0], shown[2][0])

    assert len(loaded.trials) < 50
    sides = [sorted(alike(t.shown) for t in loaded.trials if t.correct == side) for side in (1, 2)]
    assert sides[0] == sides[1]
    rounded = [alike(loaded.trials[at].shown) for at in observations(loaded).trial]
    exact = [*map(alike, shown_items(loaded))]
    assert np.corrcoef(rounded, exact)[0, 1] ** 2 > 0.985


def test_numbered_items_keep_their_likenesses(write):
    write("1,2,0.5\n1,3,0.1\n2,3,0.2\n", "alike.csv")
    write("sample,one,other,side\n1,1.0,2,left\n3,2,3,right\n", "data.csv")
    loaded = experiment(write(DATA))
    assert [one.shown[1] for one in loaded.trials] == [("1",), ("2",)]
    assert set(loaded.likeness.items) <= set(loaded.symbols)
    with pytest.raises(GemsError, match='Write 1 as "1"'):
        experiment(write('extends = "dmts"\nlikeness.table = "alike.csv"\nitems.pictures = [1, 2]'))
