"""Comparing names, in any script, and finding the zone that a name means."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import groupby

from satquery.errors import Cannot

_UNITS = frozenset(
    {"zone", "district", "division", "ward", "county", "region", "area", "reserve", "parish", "province"}
    | {"municipality"}
)
_NUMBERED_UNITS = frozenset({"plot", "parcel", "field", "block"})  # Marrow Field is not Marrow, but field 7 is 7
_LISTED = 12
_SHORTEST_SLIP = 7  # letters: Molina and Mollina are both towns
# The marks that people leave out: Latin and Greek accents, and Hebrew and Arabic vowel points. An Indic or Thai vowel
# sign, a kana's voicing and the breve of Cyrillic's short i make another letter.
_ACCENTS = re.compile("(?<=[a-z\u03b1-\u03c9])[\u0300-\u036f]+|(?<=\u0435)\u0308|[\u05b0-\u05c7\u064b-\u0652\u0640]")
_DOTLESS_I = "\u0131"
_PLAIN_LETTERS = str.maketrans(
    {_DOTLESS_I: "i", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"}
)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word lies. Unlike `\\w`, this keeps a vowel sign with its letter, and the + of "A+"."""
    spans, start = [], 0
    for inside, run in groupby(text, _is_in_word):
        end = start + len(list(run))
        if inside:
            spans.append((start, end))
        start = end
    return spans


def _is_in_word(character: str) -> bool:
    kind = unicodedata.category(character)
    return kind[0] in "LMN" or kind in ("Sm", "So")


@lru_cache(2**15)
def words_in(name: str) -> tuple[str, ...]:
    """In lower case and one Unicode form. Every letter, accent and digit is kept."""
    text = unicodedata.normalize("NFKC", name).replace("&", " and ")
    text = "".join(str(unicodedata.decimal(c, c)) for c in text if unicodedata.category(c) != "Cf")
    # Not casefold, which would make Maße into Masse. Python lowers Turkish İ to an i with a second dot.
    text = text.lower().replace("i\u0307", "i").replace("ς", "\u03c3")
    return tuple(text[start:end] for start, end in word_spans(text))


def joined(words: Sequence[str]) -> str:
    """Without spaces, except between numbers: 1-23 is not 12-3."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(words))


def name_key(name: str) -> str:
    """The same for two names that differ only in case, spaces, punctuation or Unicode form."""
    return joined(words_in(name)) or name.strip()


@lru_cache(2**15)
def plain_key(name: str) -> str:
    """`name_key` without accents. Different names can share it, so it only finds candidates."""
    letters = _ACCENTS.sub("", unicodedata.normalize("NFD", name_key(name).casefold().translate(_PLAIN_LETTERS)))
    return unicodedata.normalize("NFC", letters)


def spaced(name: str) -> str:
    """With the spaces that GADM drops from WestMarrow."""
    return "".join(f" {c}" if last.islower() and c.isupper() else c for last, c in zip(f" {name}", name, strict=False))


def unqualified(name: str) -> str:
    """Without the brackets that tell it from its namesakes."""
    return name.rpartition(" (")[0] or name if name.endswith(")") else name


class UnknownZone(Cannot):
    """`candidates` are the zones that may be meant, likeliest first. With `namesakes`, all of them have the name."""

    def __init__(self, reason: str, remedy: str, candidates: Sequence[str], *, namesakes: bool = False) -> None:
        super().__init__(reason, remedy)
        self.candidates, self.namesakes = list(candidates), namesakes


def find_zone(name: str, names: Sequence[str]) -> str:
    """The one attached zone that the name can mean."""
    if name in names:
        return name
    accented = any(plain_key(each) != name_key(each) for each in names)

    def spelt(given: str, held: str) -> bool:
        if plain_key(given) != plain_key(held):
            return False
        ours, theirs = name_key(given), name_key(held)
        if given.isupper() or held.isupper():  # capitals have no ß, and show no dotless i
            ours, theirs = (each.casefold().replace(_DOTLESS_I, "i") for each in (ours, theirs))
        # Accents may be left out altogether, by the user or by the file. Other accents make another word.
        return ours in (theirs, plain_key(given)) or not accented

    def titled(given: str, held: str) -> bool:
        (ours, our_units), (theirs, their_units) = _without_units(given), _without_units(held)
        return (our_units <= their_units or their_units <= our_units) and spelt(ours, theirs)

    tests: list[Callable[[str, str], bool]] = [
        lambda given, held: given.lower() == held.lower(),
        lambda given, held: name_key(given) == name_key(held),
        spelt,
        titled,
    ]
    for test in tests:
        same = [each for each in names if test(name, each)]
        sharing = [each for each in names if each != unqualified(each) and test(name, unqualified(each))]
        if len(same) == 1 and (test in tests[:2] or not sharing):
            return same[0]
        if len(found := list(dict.fromkeys(same + sharing))) > 1:
            reason = f"“{name}” can mean {len(found):,} of the attached zones."
            raise UnknownZone(reason, f"Name one of {_listed(found)}.", found, namesakes=True)
        if found:
            break
    by_key: dict[str, list[str]] = {}
    for each in names:
        by_key.setdefault(plain_key(unqualified(each)), []).append(each)
    key = plain_key(name)
    close = [each for near in get_close_matches(key, by_key, _LISTED, 0.6) for each in by_key[near]]
    rivals = [each for each in close if _is_one_edit(key, plain_key(unqualified(each)))]
    if len(rivals) == 1 and _is_slip(name, rivals[0]):
        return rivals[0]
    close = list(dict.fromkeys(found + close))
    remedy = f"Did you mean {_listed(close, ' or ')}?" if close else f"The zones are {_listed(names)}."
    raise UnknownZone(f"No attached zone is named “{name}”.", remedy, close or names)


def find_name(name: str, names: Sequence[str], kind: str) -> str:
    """Of a layer or a field: as it is written, or the only one that differs in case or spacing alone."""
    for key in (str, name_key):
        if len(same := [each for each in names if key(each) == key(name)]) == 1:
            return same[0]
    raise Cannot(f"No {kind} is named “{name}”.", f"There are {_listed(names)}." if names else "")


def _listed(names: Sequence[str], between: str = ", ") -> str:
    return between.join(names[:_LISTED]) + (f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else "")


@lru_cache(2**15)
def _without_units(name: str) -> tuple[str, frozenset[str]]:
    """Marrow District may be called Marrow, but not Marrow County."""
    words = words_in(spaced(name))
    units = (_UNITS | _NUMBERED_UNITS if any(map(str.isdigit, name)) else _UNITS) & {*words}
    kept = [
        word
        for last, word in zip(("", *words), words, strict=False)
        if word not in units and (last, word) != ("", "the") and not (last in units and word == "of")
    ]
    return " ".join(kept) or name, units


def _differing(one: str, other: str) -> tuple[int, str, str]:
    """Where two words part, and what each holds before they agree again."""
    start = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[start:], other[start:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    return start, one, other


def _is_one_edit(one: str, other: str) -> bool:
    _, ours, theirs = _differing(one, other)
    return max(len(ours), len(theirs)) <= 1 or (len(ours) == 2 and ours == theirs[::-1])


def _is_slip(given: str, held: str) -> bool:
    """Of two names one edit apart. Most edits make another place: Zambia and Gambia, Charleston and Charlestown.

    These do not: a misspelt "district", and inside a long name a doubled consonant or two letters swapped.
    """
    ours, theirs = (words_in(spaced(each)) for each in (given, held))
    pairs = [(one, other) for one, other in zip(ours, theirs, strict=False) if one != other]
    if len(ours) != len(theirs) or len(pairs) != 1:
        return False
    one, other = pairs[0]
    if other in _UNITS and len(other) > 6:
        return True
    if not re.fullmatch("[a-z]{4,} [a-z]{5,}", f"{one} {other}") or re.fullmatch("[ivxlcdm]+", other):
        return False
    at, typed, meant = _differing(one, other)
    inside = at > 0 and at + len(meant) < len(other)
    doubled = typed + meant == other[at - 1] and other[at - 1] not in "aeiouy"  # Shanxi is not Shaanxi
    long = min(len(joined(ours)), len(joined(theirs))) >= _SHORTEST_SLIP
    return long and inside and (doubled or len(typed) == 2)
