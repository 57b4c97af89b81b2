import tomllib

import pytest

from gems_lang.errors import GemsError
from gems_lang.experiments.deriving import with_overrides
from gems_lang.experiments.loading.load import experiment
from gems_lang.experiments.loading.saving import from_dict, to_dict


def in_format_1(loaded):
    saved = to_dict(loaded) | {"format": 1}
    for key in ("fitted", "most_classes"):
        saved["definition"].pop(key, None)
    saved["definition"].get("fitness", {}).pop("objective", None)
    return saved


@pytest.mark.parametrize("setting", experiment().settings)
def test_dmts_of_format_1_is_todays(setting):
    assert from_dict(in_format_1(experiment(setting=setting))) == experiment(setting=setting)


def test_format_1_keeps_the_papers_objective_and_all_its_classes():
    whole = experiment(
        "sternberg",
        overrides={
            "fitness.objective": "papers",
            "most_classes": 100_000,
            "keep": ["size-2"],
            "operators.MORE.effect": "greater",
        },
    )
    restored = from_dict(in_format_1(whole))
    assert len(restored.trials) > 500
    assert (restored.objective, restored.trials) == ("papers", whole.trials)
    assert from_dict(to_dict(restored)) == restored


def test_a_later_format_is_refused():
    with pytest.raises(GemsError, match="Upgrade"):
        from_dict(to_dict(experiment()) | {"format": 3})


def test_a_value_is_changed_without_parsing_toml(monkeypatch):
    lapses = experiment("dmts-lapses")
    monkeypatch.delattr(tomllib, "loads")
    changed = with_overrides(lapses, {"noise.lapse.probability": 0.25})
    assert changed.rates == {"noise.lapse.probability": 0.25}
    assert changed.origin.overrides == ("noise.lapse.probability=0.25",)
