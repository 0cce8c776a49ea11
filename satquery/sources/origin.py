"""Where a cut-out came from. It is kept in the file's tags, so that it stays with a copy."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence

from satquery.sources.doubt import Option

_ORIGIN, _DOUBTS, _OUTSIDE = "SATQUERY_ORIGIN", "SATQUERY_DOUBTS", "SATQUERY_OUTSIDE_SHARE"
_MAX_LENGTH = 2000  # anyone's file may carry these tags


def origin_tags(
    items: Sequence[str], time: dt.datetime, host: str, doubts: Sequence[str], outside: float
) -> dict[str, str]:
    credit = f"Contains modified Copernicus Sentinel data {time.year}."
    return {
        "SATQUERY_FORMAT_VERSION": "1",
        "ACQUISITION_DATE": time.isoformat(),
        "TIFFTAG_COPYRIGHT": credit,
        _ORIGIN: f"Cut from {' and '.join(items)}, found through {host}. {credit}",
        _DOUBTS: " ".join(doubts),
        _OUTSIDE: f"{outside:.6f}",
    }


def origin_in(tags: Mapping[str, str]) -> tuple[str | None, list[str]]:
    """The sentence that names its items and credits their provider, and any doubt about its scale."""
    origin, doubts = (tags.get(name, "")[:_MAX_LENGTH] for name in (_ORIGIN, _DOUBTS))
    return origin or None, [doubts] if doubts else []


def other_offsets(doubts: Sequence[str]) -> tuple[Option, ...]:
    """The cut-out as it is, and then with each offset that its doubts name."""
    offsets = dict.fromkeys(map(float, re.findall(r"\boffset=(-?0\.1)\b", " ".join(doubts))))
    others = [
        Option(f"reflectance that is 0.1 too {'high' if each < 0 else 'low'}", {"offset": each}) for each in offsets
    ]
    return (Option("true reflectance", {"offset": 0.0}), *others) if others else ()


def outside_share(tags: Mapping[str, str]) -> float:
    """Of the frame: the corners around the area, which are empty on purpose."""
    text = tags.get(_OUTSIDE, "")
    return float(text) if re.fullmatch(r"0\.\d{6}", text) else 0.0
