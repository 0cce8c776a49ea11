"""Upload the app, and nothing else in the checkout, to a Hugging Face Space: `make space SPACE=user/name`."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import HfApi

CHECKOUT = Path(__file__).resolve().parents[1]
FOLDERS = ("satquery", "configs", "artifacts", "assets")
FILES = ("app.py", "requirements.txt", "README.md", "LICENSE", "docs/screenshot.png")


def front_matter(checkout: Path) -> dict[str, Any]:
    return yaml.safe_load((checkout / "README.md").read_text("utf-8").split("---\n")[1])


def preloaded(checkout: Path) -> list[tuple[str, list[str], str]]:
    """The model, files and revision of each entry that the Space's builder downloads."""
    entries = map(str.split, front_matter(checkout)["preload_from_hub"])
    return [(name, files.split(","), revision) for name, files, revision in entries]


def space_files(checkout: Path) -> list[str]:
    """Only what git tracks, so that private imagery or questions left in a folder are never published."""
    return _listed(checkout, "--", *FOLDERS, *FILES)


def _listed(checkout: Path, *arguments: str) -> list[str]:
    listed = subprocess.check_output(["git", "ls-files", "-z", *arguments], cwd=checkout, text=True)
    return [name for name in listed.split("\0") if (checkout / name).is_file()]


def stage(checkout: Path, folder: Path) -> None:
    for name in space_files(checkout):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(checkout / name, folder / name)


def upload(checkout: Path, space: str, hardware: str | None, hub: HfApi) -> None:
    if not hub.repo_exists(space, repo_type="space"):
        hub.create_repo(space, repo_type="space", space_sdk="gradio", space_hardware=hardware)
    elif hardware:
        hub.request_space_hardware(space, hardware)
    with tempfile.TemporaryDirectory() as folder:
        stage(checkout, Path(folder))
        hub.upload_folder(
            repo_id=space,
            repo_type="space",
            folder_path=folder,
            delete_patterns=[f"{name}/*" for name in FOLDERS],  # what an earlier upload left behind
            commit_message="Update SatQuery",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space", help="user/name")
    parser.add_argument("--hardware", help="zero-a10g is ZeroGPU; a new Space is otherwise on CPU Basic")
    parser.add_argument("--dry-run", action="store_true", help="list the files, and contact nobody")
    options = parser.parse_args()
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", options.space):
        parser.error("name the Space, as in: make space SPACE=user/name")
    if forgotten := _listed(CHECKOUT, "--others", "--exclude-standard", "--", "satquery"):
        sys.exit(f"The Space would lack {', '.join(forgotten)}, which git does not track; `git add` it first.")
    files = space_files(CHECKOUT)
    size = f"{len(files)} files, {sum((CHECKOUT / name).stat().st_size for name in files) / 1e6:.1f} MB"
    if options.dry_run:
        print(*files, f"Would upload {size}, to {options.space}.", sep="\n")
        return
    try:
        upload(CHECKOUT, options.space, options.hardware, HfApi())
    except Exception as error:  # the hub's client raises many unrelated kinds
        sys.exit(f"{error}\nThe upload failed. It needs `hf auth login`, and HARDWARE=zero-a10g on a free account.")
    print(f"Uploaded {size}, to {options.space}.")


if __name__ == "__main__":
    main()
