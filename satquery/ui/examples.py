"""The one-click examples."""

from dataclasses import dataclass
from pathlib import Path

from satquery.locations import ASSETS


@dataclass(frozen=True)
class Example:
    label: str
    question: str
    images: tuple[Path, ...]


_BEFORE, _AFTER, _CLOUDY, _RADAR, _ELSEWHERE = (
    ASSETS / f"{name}.tif" for name in ("flood_before", "flood_after", "cloudy_optical", "radar", "elsewhere")
)
EXAMPLES = (
    Example("Map change", "What changed between these two dates?", (_BEFORE, _AFTER)),
    Example("Flooded area", "How many hectares were flooded between the two dates?", (_BEFORE, _AFTER)),
    Example("Optical + radar", "Use the optical and radar images together to map the water.", (_CLOUDY, _RADAR)),
    Example("Locate", "Outline the water for me, please.", (_AFTER,)),
    Example("Describe", "Give me a short description of this scene.", (_ELSEWHERE,)),
    Example("Question", "What share of this scene is vegetation?", (_BEFORE,)),
    Example("One image short", "How much has the river widened since the spring?", (_AFTER,)),
    Example("Two places", "What changed between these two dates?", (_BEFORE, _ELSEWHERE)),
)
