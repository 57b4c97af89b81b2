import random
import subprocess
import sys

import numpy as np
import pytest
from shorthand import silhouette
from sklearn.metrics import silhouette_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from gems_lang.analysis.similarity import segments as module
from gems_lang.analysis.similarity.segments import segments, similarity, similarity_matrix
from gems_lang.analysis.similarity.silhouettes import separation
from gems_lang.interop.sklearn import SegmentVectorizer

WORKED = "(if (compare-1-2) (prog2 (input-right) (input-left)) (input-target))"


def random_programs(count):
    chance = random.Random(1)
    return [
        f"(F {' '.join(chance.choices('ABCDE', k=chance.randint(1, 4)))})" for _ in range(count)
    ]


def test_the_papers_worked_example():
    names = ["IF", "COMPARE-1-2", "PROG2", "INPUT-TARGET", "INPUT-RIGHT", "INPUT-LEFT"]
    assert segments(WORKED) == {
        ("IF", "COMPARE-1-2", "PROG2", "INPUT-TARGET"),
        ("PROG2", "INPUT-RIGHT", "INPUT-LEFT"),
        *((name,) for name in names),
    }


def test_order_of_children_counts():
    assert similarity("(F A B)", "(F B A)") == 3 / 5
    assert similarity(WORKED, WORKED) == 1
    assert similarity("(A)", "(B)") == 0


def test_one_similarity_needs_no_numpy():
    code = (
        "import sys; from gems_lang.analysis.similarity.segments import similarity;"
        "similarity('(A)', '(B)'); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_matrix_agrees_with_each_pair_across_blocks(monkeypatch):
    monkeypatch.setattr(module, "_BLOCK_CELLS", 200)
    programs = random_programs(30)
    expected = [[similarity(one, other) for other in programs] for one in programs]
    assert np.allclose(similarity_matrix(programs), expected, rtol=0, atol=1e-12)


def test_a_silhouette_index_worked_by_hand():
    # Distances: FA-FB 4/5, GA-GC 4/5, FA-GA 4/5, and 1 for the other three pairs.
    # So a = 0.8 for all; b = 0.9 for FA and GA, and b = 1 for FB and GC.
    expected = (2 * (0.1 / 0.9) + 2 * 0.2) / 4
    assert silhouette([["(F A)", "(F B)"], ["(G A)", "(G C)"]]) == pytest.approx(expected)


def test_the_index_agrees_with_scikit_learn():
    programs = random_programs(21)
    expected = silhouette_score(
        1 - similarity_matrix(programs), [0] * 8 + [1] * 12 + [2], metric="precomputed"
    )
    assert silhouette([programs[:8], programs[8:20], programs[20:]]) == pytest.approx(expected)


def test_groups_with_no_index():
    assert silhouette([]) is None
    assert silhouette([["(A)"], []]) is None
    assert silhouette([["(A)"], ["(B)"]]) == 0
    assert silhouette([["(A)"] * 2, ["(A)"] * 2]) == 0


def test_separation_gives_the_papers_two_tables():
    programs = random_programs(30)
    a, b, c = programs[:7], programs[7:19], programs[19:]
    found = separation({"a": a, "b": b, "none": [], "c": c})
    assert found.against_rest[1] == pytest.approx(silhouette([b, a + c]))
    assert found.pairs[0][3] == found.pairs[3][0] == pytest.approx(silhouette([a, c]))
    assert [found.pairs[i][i] for i in range(4)] == [1, 1, None, 1]
    assert found.against_rest[2] is found.pairs[0][2] is None


def test_the_vectorizer_works_in_a_pipeline():
    model = make_pipeline(SegmentVectorizer(), DecisionTreeClassifier(random_state=0))
    model.fit(["(F A)", "(F B)", "(G A)", "(G B)"], [0, 0, 1, 1])
    assert model.predict(["(G C)", "(F C)"]).tolist() == [1, 0]
    vectorizer = SegmentVectorizer().fit(["(F A)"])
    assert vectorizer.get_feature_names_out().tolist() == ["A", "F", "F A"]
    assert vectorizer.transform(["(F B)"]).toarray().tolist() == [[0, 1, 0]]
