"""Three or more dated images of one place."""

from collections.abc import Sequence

from satquery.errors import SatQueryError
from satquery.sources.scene import Scene


def in_order(scenes: Sequence[Scene]) -> list[Scene]:
    if undated := [scene.asset.name for scene in scenes if not scene.asset.date]:
        raise SatQueryError(
            "too_many_images",
            f"{len(scenes)} images were given, and {undated[0]} has no date; give at most two, or give every image its "
            "date to make a series. Band files of one image go in one folder.",
        )
    return sorted(scenes, key=lambda scene: scene.asset.date or "")
