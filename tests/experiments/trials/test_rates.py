import numpy as np
import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict
from gems_lang.experiments.trials.rates import rate_weights


@pytest.mark.parametrize("name", ["choice", "sternberg", "dmts-delays", "posner"])
def test_weights_are_those_of_the_experiment_built_with_the_rates(name):
    loaded = experiment(name)
    names, present, weights = rate_weights(loaded)
    assert dict(zip(names, present, strict=True)) == loaded.rates
    rates = np.array([present, [0.31, 0.02][: len(names)]])
    for row, found in zip(rates, weights(rates), strict=True):
        built = with_overrides(loaded, dict(zip(names, row, strict=True)))
        assert found == pytest.approx([built.share(one) for one in built.trials])


def test_what_the_user_gives_is_fixed(task):
    assert not experiment("sternberg").fixed
    assert experiment("dmts-delays", overrides=["timings.stm=60"]).fixed == {"stm"}
    assert experiment("dmts-delays").with_timings({"stm": 60}).fixed == {"stm"}
    assert not experiment("sternberg", overrides=["noise=false"]).fixed
    own = task(
        top='fitted = ["stm"]\ntimings = { stm = 40, input = 90 }',
        rest='[noise]\nfree.missed = "cue"\ngiven = { missed = "probe", probability = 0.1 }',
    )
    assert own.fixed == from_dict(to_dict(own)).fixed == {"input", "noise.given.probability"}
    assert rate_weights(own)[0] == ("noise.free.probability",)
    with pytest.raises(GemsError, match="Did you mean input"):
        task(top='fitted = ["inptu"]')


def test_a_fitted_rate_cannot_start_where_no_fit_could_move_it(task):
    with pytest.raises(GemsError, match=r"cannot move noise\.lapse\.probability from 0"):
        task(
            top='fitted = ["noise.lapse.probability"]',
            rest='[noise]\nlapse = { missed = "cue", probability = 0 }',
        )
