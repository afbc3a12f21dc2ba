import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["MUSICRNN_CACHE"] = str(tmp_path_factory.mktemp("cache"))


def pytest_configure():
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tests run side by side already
