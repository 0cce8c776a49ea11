"""The same facts are declared in several files, since each installer reads only its own."""

import re
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from satquery.hub import ENCODER_FILES
from satquery.methods.vision.models import FILES
from scripts.upload_space import CHECKOUT, front_matter, preloaded


def lines(name):
    return [line for line in (CHECKOUT / name).read_text().splitlines() if line and not line.startswith("#")]


PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
RANGES = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}
PINS = dict(line.lower().replace("_", "-").split("==") for line in lines("constraints.txt"))


def test_requirements_are_the_dependencies_and_nothing_else():
    assert lines("requirements.txt") == PROJECT["dependencies"]


def test_every_dependency_is_pinned_within_its_range():
    assert [name for name, allowed in RANGES.items() if PINS[name] not in allowed] == []


def test_the_app_uses_every_dependency_and_nothing_of_the_training_extra():
    sources = [
        path for path in (CHECKOUT / "satquery").rglob("*.py") if CHECKOUT / "satquery/training" not in path.parents
    ]
    text = "\n".join(path.read_text("utf-8") for path in sources)
    modules = set(re.findall(r"^ *(?:from|import) (\w+)", text, re.MULTILINE))
    owners = packages_distributions()
    used = {canonicalize_name(name) for module in modules for name in owners.get(module, [module])}
    # Two are read as data, and one is part of the project's given stack.
    assert RANGES.keys() - used == {"spyndex", "xstatic-leaflet", "sentence-transformers"}
    extras = PROJECT["optional-dependencies"]
    assert used & {Requirement(each).name for each in extras["train"]} == set()
    assert {each for each in extras["train"] if not each.startswith("tensorflow")} <= set(extras["dev"])


@pytest.mark.parametrize(
    ("name", "version"), [("torch", "2.8.0"), ("torch", "2.11.0"), ("pydantic", "2.11.10"), ("pydantic", "2.12.5")]
)
def test_the_ranges_admit_what_a_space_imposes(name, version):
    assert version in RANGES[name]


def test_the_front_matter_suits_both_tiers():
    declared = front_matter(CHECKOUT)
    assert (declared["sdk"], declared["sdk_version"]) == ("gradio", PINS["gradio"])
    assert declared["python_version"] == "3.12"
    assert declared["license"] == PROJECT["license"].lower()
    assert len(declared["short_description"]) <= 60


def test_the_preloaded_files_are_those_that_the_app_loads(config):
    models = [(config.encoder, ENCODER_FILES), *((getattr(config.vision, role), FILES[role]) for role in FILES)]
    assert preloaded(CHECKOUT) == [(model.name, list(files), model.revision) for model, files in models]
