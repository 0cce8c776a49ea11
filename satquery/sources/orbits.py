"""Which way a radar satellite was flying. From opposite orbits it sees the ground from opposite sides."""

import datetime as dt
import re
from typing import Literal

from satquery.sources.scene import Scene

Direction = Literal["ascending", "descending"]
_WORDS: dict[Direction, str] = {"ascending": "asc(?:ending)?", "descending": "de?sc|descending"}
_ORBIT_TAG = re.compile(r"orbit|pass|direction|node|ascending", re.IGNORECASE)
_TIME_TAG = re.compile(r"acqui|sensing|start|first_?line|^(date_?)?time$", re.IGNORECASE)
_TIME = re.compile(
    r"(?<!\d)(?:19|20)\d\d[-_]?\d\d[-_]?\d\d[Tt_ -]?([01]\d|2[0-3])[:_-]?([0-5]\d)(?:[:_-]?[0-5]\d)?(?!\d)"
)
_OFFSET = re.compile(r":\d\d(?:\.\d+)?([+-])(\d\d):?(\d\d)$")
_APART_HOURS = 4  # passes in one direction are within an hour or two; opposite ones near 12, or less by the poles
_EFFECT = "Radar shadow falls on other slopes, and can pass for water. Use two images from the same orbit."


def orbit_warnings(a: Scene, b: Scene) -> list[str]:
    opposite = opposite_orbits(a, b)
    return [f"{opposite} {_EFFECT}"] if opposite else []


def opposite_orbits(a: Scene, b: Scene) -> str | None:
    """The sentence that says so, if they are."""
    if not a.asset.modality == b.asset.modality == "sar":
        return None
    stated = [_stated_direction(scene) for scene in (a, b)]
    if all(stated):
        opposite = f"The radar images are from opposite orbits, {stated[0]} and {stated[1]}."
        return opposite if stated[0] != stated[1] else None
    first, second = _utc_hour(a), _utc_hour(b)
    longitude = next((each for each in map(_longitude, (a, b)) if each is not None), None)
    if first is not None and second is not None:
        if abs((first - second + 12) % 24 - 12) < _APART_HOURS:
            return None
        times = " and ".join(_clock(hour + (longitude or 0) / 15) for hour in (first, second))
        clock = "UTC" if longitude is None else "local solar time"
        return f"The radar images were taken at {times} {clock}, so they are probably from opposite orbits."
    ways = [way or _by_the_sun(scene, longitude) for way, scene in zip(stated, (a, b), strict=True)]
    likely = f"The radar images are probably from opposite orbits, {ways[0]} and {ways[1]}."
    return likely if all(ways) and ways[0] != ways[1] else None


def _stated_direction(scene: Scene) -> Direction | None:
    """What its metadata, a tag or a name says."""
    values = _tag_values(scene, _ORBIT_TAG)
    spelled = [{"A": "ascending", "D": "descending"}.get(value.upper(), value) for value in values]
    stems = [re.sub(r"\.asc$", "", name, flags=re.IGNORECASE) for name in scene.names]  # an ASCII grid's suffix
    for text in (*spelled, *stems):
        ways = [way for way, words in _WORDS.items() if re.search(rf"(?<![a-z])({words})(?![a-z])", text.lower())]
        if len(ways) == 1:
            return ways[0]
    return None


def _tag_values(scene: Scene, keys: re.Pattern[str]) -> list[str]:
    # GDAL splits a key such as sat:orbit_state at its colon, and leaves the rest in the value.
    tags = (f"{key}={value[:200]}".rpartition("=") for key, value in scene.tags.items())
    return [value.strip() for key, _, value in tags if keys.search(key)]


def _by_the_sun(scene: Scene, longitude: float | None) -> Direction | None:
    """Sentinel-1 flies south at dawn and north at dusk. Other satellites keep other hours."""
    hour = _utc_hour(scene)
    if hour is None or longitude is None or scene.asset.sensor != "Sentinel-1":
        return None
    return "descending" if (hour + longitude / 15) % 24 < 12 else "ascending"


def _utc_hour(scene: Scene) -> float | None:
    for text in (*_tag_values(scene, _TIME_TAG), *scene.names):
        if re.fullmatch(r"\d{13}", text):  # Earth Engine writes milliseconds since 1970
            text = dt.datetime.fromtimestamp(int(text) / 1000, dt.UTC).isoformat()
        # Midnight is what a bare date is padded with.
        if (time := _TIME.search(text)) and (hour := int(time[1]) + int(time[2]) / 60):
            zone = _OFFSET.search(text)
            return hour - (int(f"{zone[1]}1") * (int(zone[2]) + int(zone[3]) / 60) if zone else 0)
    return None


def _longitude(scene: Scene) -> float | None:
    if scene.asset.footprint is None:
        return None
    west, _, east, _ = scene.asset.footprint
    return west + (east - west) % 360 / 2


def _clock(hour: float) -> str:
    return "{:02}:{:02}".format(*divmod(round(hour * 60) % 1440, 60))
