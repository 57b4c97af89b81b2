"""The table of effects and the kernels agree."""

import pytest

from gems_lang.experiments import effects
from gems_lang.machine.kernels.actions import act, acts
from gems_lang.machine.kernels.layout import Op


def test_each_effect_that_acts_has_one_kernel():
    acting = set(range(len(effects.EFFECTS))) - effects.CONTROLS - {effects.WAIT}
    assert acts.cases.keys() == acting


def test_an_effect_without_a_kernel_does_not_run_as_another():
    with pytest.raises(NotImplementedError):
        act(Op(effect=len(effects.EFFECTS)), *[None] * 6)
