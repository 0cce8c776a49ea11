import gc
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import yaml
from hypothesis import settings

import satquery
from satquery.config import load_config
from satquery.locations import CONFIGS
from satquery.pipeline import Pipeline

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

LONGEST = ("ui", "training", "analysis-test_vision", "analysis-test_any_query")  # of the groups


def _default_to_rules(config):
    """Painted scenes have known areas, and no texture to read. `shipped` has the real defaults."""
    folder, values = TemporaryDirectory(), yaml.safe_load((CONFIGS / "base.yaml").read_bytes())
    config.add_cleanup(folder.cleanup)
    values["analysis"]["classifier"] = "rules"
    Path(folder.name, "base.yaml").write_text(yaml.safe_dump(values))
    satquery.config.CONFIGS = Path(folder.name)
    satquery._default._pipeline = Pipeline(load_config())


def pytest_configure(config):
    gc.set_threshold(50_000)  # at the usual 700, imports and tests spend much of their time in the collector
    _default_to_rules(config)
    if config.getoption("numprocesses"):
        # Each worker has one core, on which more threads would only spin. It reads these as it imports NumPy.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if "PYTEST_XDIST_WORKER" in os.environ and hasattr(os, "nice"):
        os.nice(19)  # the app's workers give way to all else, and would starve beside the other tests


def _group(item):
    """Tests that share a server or a fitted model stay in one process."""
    folder = item.path.parent.name
    return folder if folder in LONGEST else f"{folder}-{item.path.stem}"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest groups start first, so that the short ones fill the time and the workers end together."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(_group(item)))
    items.sort(key=lambda item: LONGEST.index(group) if (group := _group(item)) in LONGEST else len(LONGEST))


def pytest_collection_finish():
    gc.freeze()  # or every full collection would walk all that torch, transformers and Gradio define


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Every run starts cold, and leaves the developer's cache alone."""
    os.environ["SATQUERY_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def config():
    return load_config()


@pytest.fixture(scope="session")
def shipped():
    """A router with the settings that users get."""
    return satquery.Router(CONFIGS / "base.yaml")


@pytest.fixture(scope="session")
def reader(config):
    loaded = Pipeline(config).reader
    loaded.require_network()
    return loaded


@pytest.fixture(scope="session")
def corpus():
    from satquery.corpus.rows import load_corpus

    return load_corpus()


@pytest.fixture(scope="session")
def splits(corpus, config):
    from satquery.corpus.splits import make_splits

    return make_splits(corpus, config.corpus)


@pytest.fixture(scope="session")
def stac(tmp_path_factory):
    from tests.stac import serving, world

    folder = tmp_path_factory.mktemp("stac")
    with serving(folder, world(folder)) as served:
        yield served


@pytest.fixture
def catalogue(stac):
    """The STAC server of tests/stac.py, well behaved and with nothing logged."""
    stac.requests()
    return stac
