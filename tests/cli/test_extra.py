import sys

import pytest

from satquery.cli import extra
from scripts.upload_space import CHECKOUT


@pytest.mark.parametrize(
    ("command", "absent"),
    [(["train"], "peft"), (["study", "--quick"], "psutil"), (["train-covers", "teacher", "imagery"], "tensorflow")],
)
def test_without_the_extra_one_line_says_how_to_get_it(run, tmp_path, monkeypatch, command, absent):
    monkeypatch.setitem(sys.modules, absent, None)
    code, out, error = run(*command, "--out", tmp_path / "new")
    assert (code, out, error.count("\n"), list(tmp_path.iterdir())) == (2, "", 1, [])
    assert f"needs {absent}; run: " in error and sys.executable in error
    assert error.endswith(f' -m pip install -e "{CHECKOUT}[train]"\n')


def test_an_installed_package_is_named_as_pip_knows_it(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    monkeypatch.setattr(extra, "ARTIFACTS", tmp_path / "satquery/_data/artifacts")
    assert run("train", "--out", tmp_path / "new")[2].endswith(' -m pip install "satquery[train]"\n')
