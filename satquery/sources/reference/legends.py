"""The legends that are known, and telling which of them a map has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from satquery.query.covers import TABLE
from satquery.sources.reference.covers import NO_CLASS


@dataclass(frozen=True)
class Codes:
    """A legend, once it is understood."""

    name: str
    covers: tuple[tuple[int, str], ...]
    assumed: bool = False  # from the map's values alone


def _known(key: str, name: str, blank: tuple[int, ...] = ()) -> Codes:
    covers = {code: cover.name for cover in TABLE for code in cover.codes.get(key, ())}
    return Codes(name, tuple(sorted((covers | dict.fromkeys(blank, NO_CLASS)).items())))


WORLDCOVER, DYNAMIC_WORLD = _known("worldcover", "ESA WorldCover", (0,)), _known("dynamic-world", "Dynamic World")
_NAMES = {WORLDCOVER: r"(?:esa[\W_]?)?world[\W_]?cover", DYNAMIC_WORLD: r"dynamic[\W_]?world|(?<![a-z])dw(?![a-z])"}


def known_as(name: str) -> Codes | None:
    return next((codes for codes, words in _NAMES.items() if re.fullmatch(words, name.strip().lower())), None)


def recognised(labels: Sequence[str], values: Sequence[int]) -> Codes | None:
    """`labels` are the file's name and tags, the most telling first. A name counts only if most values agree."""
    held = set(values)
    for label in labels:
        for codes, words in _NAMES.items():
            if re.search(words, label.lower()) and 2 * len(held & dict(codes.covers).keys()) > len(held):
                return codes
    if held - {0} and held <= dict(WORLDCOVER.covers).keys() and held not in ({0, 100}, {100}):  # those are a mask's
        return replace(WORLDCOVER, assumed=True)
    # Anybody's legend may count up from 0 or 1, so only gaps, or all nine codes, point to this one.
    every = dict(DYNAMIC_WORLD.covers).keys()
    if {0, 1} < held <= every and (held == every or max(held) >= len(held)):
        return replace(DYNAMIC_WORLD, assumed=True)
    return None
