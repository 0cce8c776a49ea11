"""Parts of the image and dates, from the words that the reader has marked as such. None is "not understood"."""

import re
from difflib import get_close_matches
from typing import cast

from text_to_num import alpha2digit

from satquery.query.images import date_parts
from satquery.query.model import PARTS, PartName

_WAYS = {
    "north": "n north northern northerly northernmost nord",
    "south": "s south southern southerly southernmost sud meridional",
    "east": "e east eastern easterly easternmost est oriental",
    "west": "w west western westerly westernmost occidental",
    "top": "top upper topmost uppermost superior",
    "bottom": "bottom lower bottommost inferior",
    "left": "left lefthand leftmost",
    "right": "right righthand rightmost",
}
_WAY_OF = {word: way for way, words in _WAYS.items() for word in words.split()}
_AS_COMPASS = {"top": "north", "bottom": "south", "left": "west", "right": "east"}
_OTHER_SHAPE = re.compile(r"third|fifth|tenth|cent(?:re|er|ral)|middle|strip|edge|border|fringe|margin|\d|%")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905


def part(words: str) -> PartName | None:
    text = words.lower().replace("'s", "")
    if _OTHER_SHAPE.search(text) or text == "w":  # which is as often "with"
        return None
    text = re.sub(r"\b([ns])([ew])\b|(north|south|top|bottom|upper|lower)(?=[ew][aes]|left|right)", r"\1\3 \2", text)
    ways = []
    for word in re.findall("[a-z]+", text):
        if close := ([word] if word in _WAY_OF else get_close_matches(word, _WAY_OF, 1, 0.75) if len(word) > 2 else []):
            ways.append(_WAY_OF[close[0]])
    if len({way in _AS_COMPASS for way in ways}) == 2:
        ways = [_AS_COMPASS.get(way, way) for way in ways]
    name = "-".join(sorted(set(ways), key=lambda way: way in ("east", "west", "left", "right")))
    # "The top quarter" is a strip, not the half.
    return cast(PartName, name) if name in PARTS and ("-" in name or "quarter" not in text) else None


def date(words: str) -> str | None:
    """As `on` writes it. Where day and month could be either way round, only the year is kept."""
    text = alpha2digit(words.lower(), "en", 0)
    text = re.sub(r"^(19|20) (\d\d)$", r"\1\2", text)  # "twenty twenty-three"
    text = re.sub(r"\b((?:19|20)\d\d)(\d\d)(\d\d)\b", r"\1-\2-\3", re.sub(r"'(\d\d)\b", r"20\1", text))
    year = re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", text)
    rest = text.replace(year[0], " ", 1) if year else text
    numbers = [int(digits) for digits in re.findall(r"\d+", rest)]
    named = (
        at for word in re.findall("[a-z]{3,}", rest) for at, name in enumerate(_MONTHS, 1) if _is_month(word, name)
    )
    month, day = next(named, None), None
    if month:
        day = numbers[0] if len(numbers) == 1 else None
    elif year and numbers and re.fullmatch(r"[\d\s/._-]+", text):
        if text.startswith(year[0]) or len(numbers) == 1 or numbers[1] > 12 or numbers[0] == numbers[1]:
            month, day = (*numbers, None)[:2]
        elif numbers[0] > 12:
            day, month = numbers[:2]
    if any(value > 31 for value in numbers) or not (year or month):
        return None
    on = "-".join([year[0] if year else "-", *(f"{value:02d}" for value in (month, day) if value)])
    return on if date_parts(on) else None


def _is_month(word: str, name: str) -> bool:
    return name.startswith(word) or bool(len(word) > 3 and get_close_matches(word, [name], 1, 0.8))
