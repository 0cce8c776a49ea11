import pytest

from satquery import Router
from tests.scenes import BANDS, SPECTRUM, optical, write_tiff


@pytest.fixture(scope="package")
def measuring():
    """A router without vision models: whatever it answers was measured."""
    return Router({"vision": {"enabled": False}})


@pytest.fixture
def ask(measuring):
    return lambda question, *images, **options: measuring.ask(question, images, **options).results[0]


@pytest.fixture
def scene(tmp_path):
    """A 64 × 64 scene at 10 m, whose top quarter, 10.24 ha, is `patch`."""

    def write(ground, patch=None, *, swir=False, where=slice(16), **options):
        seed, bands = len(list(tmp_path.iterdir())), SPECTRUM if swir else BANDS
        return write_tiff(
            tmp_path / f"{seed}.tif", optical(ground, patch, where, bands=bands, seed=seed), bands, **options
        )

    return write
