"""The `train` extra, which only the commands that rebuild the artifacts need."""

import sys
from importlib.util import find_spec

from satquery.errors import SatQueryError
from satquery.locations import ARTIFACTS


def require_extra(job: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        checkout = ARTIFACTS.parent
        # pip finds an installed SatQuery by its name, and adds only what is missing.
        project = f'-e "{checkout}[train]"' if (checkout / "pyproject.toml").is_file() else '"satquery[train]"'
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        raise SatQueryError(
            "model_unavailable", f"{job} needs {' and '.join(missing)}; run: {python} -m pip install {project}"
        )
