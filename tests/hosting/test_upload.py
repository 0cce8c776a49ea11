import subprocess
import sys
from pathlib import Path
from unittest.mock import create_autospec

import pytest
from huggingface_hub import HfApi

from scripts import upload_space

NEEDED = {
    "app.py",
    "README.md",
    "docs/screenshot.png",
    "satquery/ui/styles/base.css",
    "artifacts/a/weights.safetensors",
}


@pytest.fixture
def checkout(tmp_path):
    tracked = [*NEEDED, "tests/test_a.py", "docs/images.md", "pyproject.toml", "assets/deleted.tif"]
    for name in (*tracked, "assets/private.tif", "configs/corpus/private.tsv", ".env"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    subprocess.run(["git", "add", *tracked], cwd=tmp_path, check=True)
    (tmp_path / "assets/deleted.tif").unlink()
    return tmp_path


@pytest.fixture
def hub():
    def receive(folder_path, **_):
        mock.received = {p.relative_to(folder_path).as_posix() for p in Path(folder_path).rglob("*") if p.is_file()}

    mock = create_autospec(HfApi, instance=True)
    mock.upload_folder.side_effect = receive
    return mock


@pytest.fixture
def command(monkeypatch, checkout, hub):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["upload_space", *arguments])
        upload_space.main()

    monkeypatch.setattr(upload_space, "CHECKOUT", checkout)
    monkeypatch.setattr(upload_space, "HfApi", lambda: hub)
    return run


def test_a_new_space_gets_only_the_tracked_files_that_the_app_needs(command, hub):
    hub.repo_exists.return_value = False
    command("ada/satquery", "--hardware", "zero-a10g")
    assert hub.received == NEEDED
    hub.create_repo.assert_called_once_with(
        "ada/satquery", repo_type="space", space_sdk="gradio", space_hardware="zero-a10g"
    )


def test_an_existing_space_keeps_its_hardware_and_loses_stale_modules(command, hub):
    command("ada/satquery")
    assert [call[0] for call in hub.method_calls] == ["repo_exists", "upload_folder"]
    assert "satquery/*" in hub.upload_folder.call_args.kwargs["delete_patterns"]


def test_a_dry_run_lists_the_files_and_contacts_nobody(command, hub, capsys):
    command("ada/satquery", "--dry-run")
    assert set(capsys.readouterr().out.splitlines()[:-1]) == NEEDED
    assert hub.method_calls == []


def test_a_missing_name_shows_the_usage(command, hub, capsys):
    with pytest.raises(SystemExit):
        command("")
    assert "SPACE=user/name" in capsys.readouterr().err
    assert hub.method_calls == []


def test_a_module_that_git_does_not_track_stops_the_upload(command, hub, checkout):
    (checkout / "satquery/new.py").touch()
    with pytest.raises(SystemExit, match=r"satquery/new\.py"):
        command("ada/satquery")
    assert hub.method_calls == []
