import random

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def seeded_random():
    """DEAP draws from the global generator."""
    state = random.getstate()
    random.seed(0)
    yield
    random.setstate(state)
