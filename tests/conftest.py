import os
from pathlib import Path

os.environ["SCIPY_ARRAY_API"] = "1"  # or scikit-learn skips one of its estimator checks

import pytest
from hypothesis import HealthCheck, settings

import numbakern as nk

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which is not part of the project."""
    folder = Path(os.environ.get("NUMBAKERN_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        excuse = pytest.fail if os.environ.get("CI") else pytest.skip
        excuse(f"no real data at {folder}; set NUMBAKERN_DATA")
    return folder


@pytest.fixture(scope="session")
def mutag(data):
    return nk.read_graphs(data / "graphs/MUTAG")


@pytest.fixture(scope="session")
def nci1(data):
    return nk.read_graphs(data / "graphs/NCI1.zip")


@pytest.fixture
def small_batches(monkeypatch):
    """Many tiles from few samples."""
    monkeypatch.setattr("numbakern.samples.BATCH", 32)
