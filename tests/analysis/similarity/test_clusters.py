import pickle
import random

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from shorthand import silhouette
from sklearn.manifold import ClassicalMDS

from gems_lang.analysis.similarity import clusters
from gems_lang.analysis.similarity.clusters import EXCEPTION, cluster
from gems_lang.analysis.similarity.segments import similarity_matrix


def family(name, count):
    chance = random.Random(name)
    core = " ".join(f"{name}{n}" for n in range(6))
    return [
        f"(R (S {core}) {name}X{chance.randrange(4)} Y{chance.randrange(9)})" for _ in range(count)
    ]


MODELS = [*family("A", 20), *family("B", 40), *family("C", 30), "(ODD ONE)"]


def test_it_finds_the_families_and_the_exception():
    found = cluster(MODELS)
    ranges = [range(20, 60), range(60, 90), range(20)]
    assert [own.members for own in found.clusters] == [tuple(own) for own in ranges]
    assert found.exceptions == (90,)
    assert found.silhouette == pytest.approx(silhouette([[MODELS[i] for i in r] for r in ranges]))
    assert pickle.loads(pickle.dumps(found)) == found
    assert found.to_frame()["medoid"].sum() == 3


def test_a_medoid_is_nearest_to_its_cluster():
    for own in cluster(MODELS).clusters:
        totals = similarity_matrix([MODELS[index] for index in own.members]).sum(axis=1)
        assert totals[own.members.index(own.medoid)] == pytest.approx(totals.max())


def test_the_order_of_the_models_changes_nothing():
    forward, backward = cluster(MODELS), cluster(MODELS[::-1])
    assert forward.labels == backward.labels[::-1]
    assert np.allclose(forward.points, backward.points[::-1])


@pytest.mark.parametrize("models", [[], ["(A)"], ["(A)", "(B)"], ["(F A)"] * 2, ["(F A)"] * 300])
def test_too_few_or_identical_models_make_at_most_one_cluster(models):
    found = cluster(models)
    assert [own.count for own in found.clusters] == ([len(models)] if models else [])
    assert found.silhouette is None
    assert len(found.points) == len(models)
    assert np.isfinite(found.points).all()


def test_one_family_and_a_stranger():
    assert cluster([*["(F A)"] * 5, "(G B)"]).labels == (0,) * 5 + (EXCEPTION,)


def test_two_models_lie_at_their_distance():
    assert pdist(cluster(["(F A)", "(F B)"]).points) == pytest.approx([0.8])


def test_the_map_is_classical_scaling():
    expected = ClassicalMDS(metric="precomputed").fit_transform(1 - similarity_matrix(MODELS))
    assert np.allclose(pdist(cluster(MODELS).points), pdist(expected), atol=1e-8)


def test_models_beyond_the_sample_are_placed_too(monkeypatch):
    whole = cluster(MODELS)
    monkeypatch.setattr(clusters, "SAMPLE", 60)
    sampled = cluster(MODELS)
    assert sampled.labels[90] == EXCEPTION
    assert np.mean(np.equal(sampled.labels, whole.labels)) > 0.95
    assert np.corrcoef(pdist(sampled.points), pdist(whole.points))[0, 1] > 0.99


def test_models_that_differ_only_in_a_wait_are_mapped():
    for count in [*range(2, 70), 301, 302, 350]:
        found = cluster([f"(PROG2 (WAIT-{ms}) (NIL))" for ms in range(count)])
        assert np.isfinite(found.points).all()
        assert len(set(found.points)) > 1
