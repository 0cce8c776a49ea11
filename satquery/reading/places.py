"""Finding the names of the attached zones in a question."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from satquery.errors import Cannot
from satquery.query.names import find_zone, plain_key, spaced, unqualified, word_spans, words_in
from satquery.reading.mentions import request_span
from satquery.reading.tags import Parse, Tag
from satquery.reading.vocabulary import cover_called, quantity_called

_LONGEST = 12  # words
_OPEN = ("zone", "cannot", "unread")  # the kinds of tag that can hold any words
_NAMES = ("ground", "quantity", "stat")
_KINDS_OF_PLACE = frozenset({"block", "farm", "estate", "plot", "parcel", "polygon", "site", "holding", "boundary"})
_LINKS = frozenset({"the", "in", "of", "and", "or", "vs", "versus", "s"})
_PLOT_NUMBER = re.compile(r"\d{1,3}(?:[-/:]\d{1,3})+")
_SIDE = re.compile(r"(?:north|south)?(?:east|west)?|upper|lower|inner|outer|central", re.IGNORECASE)


def places_in(text: str, places: Sequence[str]) -> list[tuple[int, int, str]]:
    """Where words may be a zone's name, and that name. One that lies within a longer one is left out."""
    known = {plain_key(name): name for place in places for name in (unqualified(place), place) if len(name) > 2}
    spans, found = word_spans(text) if known else [], list[tuple[int, int, str]]()
    for at, (start, _) in enumerate(spans):
        for _, end in reversed(spans[at : at + _LONGEST]):
            if (name := known.get(plain_key(words := text[start:end]))) is None or (found and end <= found[-1][1]):
                continue
            # "is land" is not Island, and "Ash, Ford" is not Ashford.
            if len(words_in(words)) <= len(words_in(spaced(name))) or not re.search(r"^[a-z]|[,.?!;]", words):
                whole = text.startswith(name, start) and start + len(name) > end  # as with a closing bracket
                found.append((start, start + len(name) if whole else end, name))
                break
    return found


def with_places(parse: Parse, places: Sequence[str], filler: Collection[str] = ()) -> Parse:
    """The name of an attached zone is that zone, also when it is a tree, a colour or two words that were cut apart."""
    tags, text = list(parse.tags), parse.text
    found = places_in(text, places)
    first, last = request_span(parse)
    for start, end, name in found:
        words = text[start:end]
        held = [tag for tag in tags if tag.start < end and start < tag.end]
        as_written = words.replace(" ", "") == name.replace(" ", "") and not name.islower()
        if first <= start < last:
            is_named = as_written or words.lower() not in filler
        else:
            stands_alone = not text[last:start].strip(" .?!") + text[end:].strip(" .?!")  # an afterthought
            is_named = (as_written or (stands_alone and start > last)) and not any(tag.kind == "zone" for tag in tags)
        if not (held or is_named) or any(tag.kind == "drop" for tag in held):
            continue  # an ordinary word, or background
        is_word = " " not in spaced(name) and not (as_written and _PLOT_NUMBER.fullmatch(name))
        if len(held) == 1 and is_word and _has_a_meaning(held[0], words):
            continue  # a zone named Forest or North does not take those words over
        if any(tag.kind in _OPEN and tag.end - tag.start > end - start + 6 for tag in held if tag.kind != "zone"):
            continue
        start, end = _whole_name(text, start, end, tags, found)
        held = [tag for tag in tags if tag.start < end and start < tag.end]
        like = held[0] if held else Tag(0, 0)
        rest = [part for tag in held if tag.kind in _NAMES for part in _outside(tag, start, end)]
        zone = Tag(start, end, "zone", "", like.scope, like.negated, _known_as(text[start:end], places))
        tags = [*(tag for tag in tags if tag not in held), *rest, zone]
    return replace(parse, tags=tuple(sorted(tags, key=lambda tag: tag.start)))


def _known_as(words: str, places: Sequence[str]) -> str | None:
    """So that "Ely" and "Ely district" are one meaning."""
    if words in places:
        return words
    try:
        return find_zone(words, places)
    except Cannot:  # which dispatch explains
        return None


def _has_a_meaning(tag: Tag, words: str) -> bool:
    if tag.kind in _NAMES:
        return bool(cover_called(words) or quantity_called(words))
    return tag.kind not in (*_OPEN, "zones", "thing")


def _outside(tag: Tag, start: int, end: int) -> list[Tag]:
    """What is left of a tag that ran on into a zone's name, as in "ndvi alder"."""
    parts = replace(tag, end=start - 1), replace(tag, start=end + 1)
    return [part for part in parts if part.start < part.end]


def _whole_name(text: str, start: int, end: int, tags: list[Tag], found: list[tuple[int, int, str]]) -> tuple[int, int]:
    """With the words beside it that make it another place: Upper Marrow and Marrow II are not Marrow."""
    spans = word_spans(text)
    capitals_tell = any(text[low:high].islower() for low, high in spans)
    own = [tag for tag in tags if tag.kind in _OPEN and tag.start < end and start < tag.end]

    def belongs(low: int, high: int, gap: str) -> bool:
        word, kinds = text[low:high], {tag.kind for tag in tags if tag.start < high and low < tag.end}
        if word.lower() in _LINKS or any(first < high and low < last for first, last, _ in found):
            return False
        if low >= end and word in _KINDS_OF_PLACE and text[start].isupper():
            return False  # "the Cedar block" is Cedar, where "Cedar Block" may be another
        if any(tag.start < high and low < tag.end for tag in own):
            return True
        if gap not in (" ", "-"):
            return False
        if _SIDE.fullmatch(word) and (high <= start or not re.match(r" (?:of|than|half|part|side)\b", text[high:])):
            return True
        opens = not text[:low].strip() or text[:low].rstrip()[-1] in ".?!:"
        is_pronoun = word == "I" and re.match(r"'| (?:think|mean|want|need|am|have|would)\b", text[high:])
        capital = capitals_tell and word[0].isupper() and not opens and not is_pronoun
        if low >= end and not kinds - {*_OPEN} and re.fullmatch(r"\d{1,3}[a-z]?|[b-h]|i[ivx]|iii|vi*|xi*", word):
            return True
        return capital and (not kinds - {*_OPEN, "zones"} or word.istitle()) and "date" not in kinds

    for low, high in reversed([span for span in spans if span[1] <= start]):
        if not belongs(low, high, text[high:start]):
            break
        start = low
    for low, high in [span for span in spans if span[0] >= end]:
        if not belongs(low, high, text[end:low]):
            break
        end = high
    return start, end
