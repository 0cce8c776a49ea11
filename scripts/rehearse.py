"""Install the last commit as a wheel, from git and as a Space's builder would, and use each: `make rehearse`.

Needs Linux, Chromium, and either root or user namespaces. docs/hosting.md says what this does and does not prove.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download

from scripts.upload_space import CHECKOUT, front_matter, preloaded, stage

PARTS = ("wheel", "git", "space")
_NOBODY = 65534


class Rehearsal:
    def __init__(self, folder: Path, python: str) -> None:
        self.folder, self.clone, self.python = folder, folder / "clone", folder / "env/bin/python"
        for name in ("clone", "dist", "space", "hub", "homes"):
            _remove(folder / name)
        folder.mkdir(parents=True, exist_ok=True)
        folder.chmod(0o755)
        _run("git", "clone", "--quiet", CHECKOUT, self.clone)
        if not self.python.exists():
            _run(python, "-m", "venv", folder / "env")
        # Through env, since setpriv itself can still start a program that the plain user cannot reach.
        if subprocess.run([*_unprivileged(), "env", self.python, "-c", ""], check=False).returncode:
            sys.exit(f"A plain user cannot run {python}; name another, as in: make rehearse PYTHON=/usr/bin/python3")
        self._uninstall()
        _run(self.python, self.clone / "scripts/install_torch.py", self.clone / "constraints.txt")
        # Alone in its folder, as on a Space, so that it cannot lean on the code or on another file.
        self._install("-r", shutil.copy(self.clone / "requirements.txt", folder))
        self._preload()

    def wheel(self) -> None:
        _run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", self.folder / "dist", self.clone)
        self._use_package("wheel", *(self.folder / "dist").glob("*.whl"))

    def git(self) -> None:
        self._use_package("git", f"git+{self.clone.as_uri()}")

    def space(self) -> None:
        self._install(f"gradio[oauth,mcp]=={front_matter(self.clone)['sdk_version']}", "spaces")
        _run(self.python, "-m", "pip", "check")
        stage(self.clone, self.folder / "space")
        _run("chmod", "-R", "a=rX", self.folder / "space")
        self._use("space", "cpu")
        self._use("space", "zerogpu")

    def _use_package(self, name: str, requirement: str | Path) -> None:
        self._install(requirement)
        self._use("package", name)
        self._uninstall()

    def _install(self, *what: str | Path) -> None:
        _run(self.python, "-m", "pip", "install", "-qq", "--no-compile", "-c", self.clone / "constraints.txt", *what)

    def _uninstall(self) -> None:
        _run(self.python, "-m", "pip", "uninstall", "-qq", "--yes", "satquery")

    def _preload(self) -> None:
        """A hub cache with only the files that the front matter names, so that a missing name shows."""
        for name, files, revision in preloaded(self.clone):
            snapshot = self.folder / "hub" / f"models--{name.replace('/', '--')}" / "snapshots" / revision
            snapshot.mkdir(parents=True)
            for file in files:
                shutil.copyfile(hf_hub_download(name, file, revision=revision), snapshot / file)

    def _use(self, kind: str, name: str) -> None:
        """Run the checks where loopback is the only network, for a user whose own cache is empty."""
        home, bytecode = self.folder / "homes" / name, self.folder / "bytecode"
        for folder in (home, bytecode):
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o777)
        offline = ["unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])]
        _run(*offline, sys.executable, "-m", "scripts.rehearsal_checks", kind, self.folder, home, *_unprivileged())
        print(f"Passed: {kind}, {name}", flush=True)


def _unprivileged() -> list[str]:
    if os.geteuid() == 0:
        return ["setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups"]
    return ["unshare", f"--map-user={_NOBODY}", f"--map-group={_NOBODY}"]


def _run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=CHECKOUT, check=False).returncode:
        sys.exit(f"Failed: {' '.join(map(str, command))}")


def _remove(folder: Path) -> None:
    if folder.exists():
        _run("chmod", "-R", "u+w", folder)
        shutil.rmtree(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="one part; may be repeated")
    parser.add_argument("--python", default=sys.executable, help="the Python to install for")
    parser.add_argument("--keep", type=Path, help="work under this folder, and reuse the environment left there")
    options = parser.parse_args()
    os.umask(0o022)  # the plain user reads what is installed
    folder = options.keep.resolve() / "rehearsal" if options.keep else Path(tempfile.mkdtemp(prefix="rehearsal-"))
    try:
        print("Installing requirements.txt and copying the models", flush=True)
        rehearsal = Rehearsal(folder, options.python)
        # The Space comes last, so that the builder's extras cannot hide a dependency that the package forgot.
        for part in PARTS:
            if part in (options.only or PARTS):
                getattr(rehearsal, part)()
    finally:
        if not options.keep:
            _remove(folder)


if __name__ == "__main__":
    main()
