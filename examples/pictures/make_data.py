"""Draw some pictures, and make up the trials of people who confuse the alike ones.

python make_data.py [FOLDER]
"""

import colorsys
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

SHAPES = ("triangle", "square", "hexagon", "star", "flower")


def outline(shape, turn):
    corners = {"triangle": 3, "square": 4, "hexagon": 6, "star": 10, "flower": 180}[shape]
    angles = np.arange(corners) * 2 * np.pi / corners
    reach = {
        "star": 1 - 0.55 * (np.arange(corners) % 2),
        "flower": 0.75 + 0.25 * np.cos(6 * angles),
    }
    return reach.get(shape, 1) * np.exp(1j * (angles + turn))


def draw_pictures(folder, count, chance):
    """Draw shapes of many hues, sizes and turns. Returns their names, shapes and hues."""
    folder.mkdir(parents=True, exist_ok=True)
    shapes, hues = np.arange(count) % len(SHAPES), chance.random(count)
    names = [f"{SHAPES[shape]}-{at // len(SHAPES) + 1}.png" for at, shape in enumerate(shapes)]
    for name, shape, hue in zip(names, shapes, hues, strict=True):
        points = outline(SHAPES[shape], chance.uniform(0, np.pi)) * chance.uniform(110, 190)
        picture = Image.new("RGB", (448, 448), "white")
        colour = tuple(round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.75, 0.85))
        ImageDraw.Draw(picture).polygon([(224 + z.real, 224 + z.imag) for z in points], colour)
        picture.reduce(2).save(folder / name)
    return names, shapes, hues


def made_up_trials(names, unlikeness, pairs, chance, people=20):
    """A trial for each pair of a sample and a foil. Evidence for the two sides races to a
    threshold, and leans to the match by how unlike the two pictures are."""
    sample, foil = pairs.T
    lean = 0.0024 * unlikeness[sample, foil]
    right, wrong = (chance.wald(1 / (0.0026 + sign * lean), 1800) for sign in (1, -1))
    on_left = chance.random(len(pairs)) < 0.5
    time, names = 300 + np.minimum(right, wrong), np.array(names)
    return pd.DataFrame(
        {
            "participant": np.arange(len(pairs)) % people + 1,
            "sample": names[sample],
            "left_picture": names[np.where(on_left, sample, foil)],
            "right_picture": names[np.where(on_left, foil, sample)],
            "answer": np.where(on_left, "left", "right"),
            "response": np.where(on_left == (right < wrong), "left", "right"),
            "rt": time.round(),
        }
    )


def main(folder):
    chance = np.random.default_rng(1)
    names, shapes, hues = draw_pictures(folder / "pictures", 30, chance)
    apart = np.abs(hues - hues[:, None])
    unlikeness = 0.25 + 0.55 * (shapes != shapes[:, None]) + 0.4 * np.minimum(apart, 1 - apart)
    pairs = np.array([chance.choice(len(names), 2, replace=False) for _ in range(4000)])
    made_up_trials(names, unlikeness, pairs, chance).to_csv(folder / "trials.csv", index=False)
    print(f"Wrote {len(names)} pictures and {len(pairs):,} trials to {folder}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
