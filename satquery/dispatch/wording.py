"""The two things that dispatch takes from the question's own words."""

import re
from collections.abc import Sequence

from satquery.reading.lexical import OPTICAL, RADAR, cue
from satquery.schemas import Asset, Pair

_QUANTITY = cue(
    "how (?:much|many|big|large|far|fast), percent*, pct, proportion, fraction, ratio, share of, hectares?, acres?, "
    "km2, sq ?km, square (?:kilo)?met(?:re|er)s, number of, amount of, quantif*, whether, yes or no, "
    r"(?:what|total)(?: is| was|'s)?(?: the)?(?: \w+)? (?:area|size), (?:tell me|know|check|see) if, "
    "which(?! (?:areas?|parts?|places?|regions?|bits?|pixels|ha[sd]|have|is|was|were|are) )"
)
# A sentence that opens with an auxiliary asks yes or no, unless it is a courtesy ("is it possible to map…").
_YES_OR_NO = re.compile(
    r"(?:^|[.?!:;,] )(?:(?:so|and|but|ok|hey|um) )?(?:did|has|have|had|is|are|was|were|does|do)"
    r" (?!you\b|not\b|(?:it|this) (?:be )?possible|an? (?:look|change|quick|diff)|change detection)"
)
_PICTURE = r"(?=\s*(?:one\b|image|scene|picture|photo|file|tile|shot|upload|date|only\b|[.,;?!]|$))"
_NAMES = {
    "first": re.compile(rf"\b(?:first|1st|left(?:-hand)?){_PICTURE}|\b(?:image|scene|picture) (?:1|one)\b"),
    "second": re.compile(rf"\b(?:second|2nd|(?<=the )right(?:-hand)?){_PICTURE}|\b(?:image|scene|picture) (?:2|two)\b"),
    "earlier": re.compile(rf"\b(?:earlier|earliest|older|(?<=the )before|pre-\w+){_PICTURE}"),
    "later": re.compile(rf"\b(?:later|latest|newer|recent|(?<=the )after|post-\w+){_PICTURE}"),
    "radar": RADAR,
    "optical": OPTICAL,
}
_REFUSED = re.compile(r"\b(?:not|ignore|skip|forget|never mind|without|don't \w+)(?: (?:about|on|in|the))* $")


def expects_short_answer(question: str) -> bool:
    lowered = question.lower().strip()
    return "%" in lowered or bool(_QUANTITY.search(lowered) or _YES_OR_NO.search(lowered))


def named_image(question: str, assets: Sequence[Asset], pair: Pair) -> tuple[int, str] | None:
    """The one image of the two that the question singles out, and how."""
    lowered, kinds = question.lower(), [asset.modality for asset in assets]
    indices = {"first": 0, "second": 1, "earlier": pair.before, "later": 1 - pair.before}
    for name, kind in (("radar", "sar"), ("optical", "optical")):
        if kinds.count(kind) == 1:  # type: ignore[arg-type]
            indices[name] = kinds.index(kind)  # type: ignore[arg-type]

    named = {}
    for name, index in indices.items():
        if match := _NAMES[name].search(lowered):
            refused = _REFUSED.search(lowered[: match.start()])
            named[1 - index if refused else index] = (
                f"the question {'rules out' if refused else 'names'} the {name} one"
            )
    return named.popitem() if len(named) == 1 else None


def pick_image(question: str, assets: Sequence[Asset], pair: Pair) -> tuple[int, str]:
    """Which of two images a one-image task takes, and why."""
    if named := named_image(question, assets, pair):
        return named
    kinds = [asset.modality for asset in assets]
    if set(kinds) == {"optical", "sar"}:
        return kinds.index("optical"), "it is the optical one"
    dated = all(asset.date for asset in assets)
    return 1 - pair.before, "it is the later one" if dated else "it is taken to be the later one"
