from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import sigfmt
from tests.helpers import EXAMPLE

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def signature():
    labels = EXAMPLE / "training_labels.tsv"
    return sigfmt.train(
        EXAMPLE / "training.tsv", labels, target="bcr_abl", scale="log2", platform="HG-U95Av2"
    )


@pytest.fixture(scope="session")
def signature_file(signature, tmp_path_factory) -> Path:
    path = tmp_path_factory.mktemp("example") / "bcr_abl.sig.h5"
    sigfmt.write(signature, path)
    return path


@pytest.fixture
def exact_svm(monkeypatch):
    """The machine itself, before the noise that hides its support vectors."""
    monkeypatch.setattr("sigfmt.learning.learners.svm.BLUR", 0)
