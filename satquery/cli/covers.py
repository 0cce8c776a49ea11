"""The command that trains the cover network."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from satquery.atomic import check_writable
from satquery.cli import options as opt
from satquery.cli.extra import require_extra
from satquery.cli.output import progress_bar, show
from satquery.locations import cache_root, rebuildable


def train_covers(
    teacher: Annotated[Path, Argument(help="A clone of the repository google/dynamicworld.")],
    imagery: Annotated[Path, Argument(help="A folder of PLACE/DATE.tif files; see docs/models.md.")],
    out: Annotated[Path | None, Option(help="The model folder to write. [default: the checkout's artifacts]")] = None,
    work: Annotated[Path | None, Option(help="Where labels and checkpoints are kept. [default: the cache]")] = None,
    steps: Annotated[int | None, Option(min=1, help="Training steps. [default: as for the shipped network]")] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the first weights and of every batch.")] = 0,
    as_json: opt.AsJson = False,
) -> None:
    """Distil the land-cover network from Dynamic World. Run it again to resume."""
    require_extra("Training the cover network", "tensorflow")
    out, work = out or rebuildable("covers"), work or cache_root() / "covers"
    for folder in (out, work):
        check_writable(folder, folder=True)
    from satquery.training.covers.fitting import Settings
    from satquery.training.covers.teacher import DynamicWorld
    from satquery.training.covers.train import train

    settings = Settings(steps=steps or Settings.steps, seed=seed)
    with progress_bar() as progress:
        metadata = train(DynamicWorld(teacher), imagery, out, work, settings, progress)
    show(metadata, [*_score_lines(metadata), f"Saved in {out}"], as_json)


def _score_lines(metadata: dict[str, Any]) -> Iterator[str]:
    yield f"Agreement with the teacher on {metadata['training']['held_out_chips']} held-out chips:"
    for form, scores in metadata["validation"].items():
        yield f"  {form:22}{scores['agreement']:.3f}"
