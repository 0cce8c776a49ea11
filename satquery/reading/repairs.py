"""Mending tags with what the tagger cannot know, or is known to get wrong."""

import re
from collections.abc import Sequence
from dataclasses import replace

from satquery.labels import Task
from satquery.query.covers import COVER_TYPES, cover_meant
from satquery.reading import quantities
from satquery.reading.mentions import is_noun, is_verb, is_when, of_kind
from satquery.reading.places import with_places
from satquery.reading.tags import CHANGES, INDEX_NAMES, TABLE_COVERS, Parse, Tag

_NUMERIC = ("above", "below", "over", "under", "within", "outside", "date")
_NUMBER = re.compile(r"(?<![\w.])-?\d*[.,]?\d+(?:[.,/:-]\d+)*")
_ONE_BY_ONE = re.compile(
    r"each|\bper\b|every|\bby\b|individual|separate|wise\b|zonal|break|split|list|table|rank|level|/", re.IGNORECASE
)
_REPLACED = re.compile(r"(?:instead of|rather than) (?:the |in |to )?$", re.IGNORECASE)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w'-]*(?: (?:[A-Z][\w'-]*|\d\d?\b(?! ?[a-z]{1,2}\b| hect| acre)))+")
_YEARS = re.compile(r"(\d{4}) ?(?:[-–/]|to) ?(\d{4})")
_ONLY_A_UNIT = re.compile(r"hectares|acres|(?:sq|square) \w+", re.IGNORECASE)


def repair(parse: Parse, places: Sequence[str], task: Task) -> Parse:
    placed = with_places(_with_whole_names(_without_strays(with_whole_numbers(parse))), places)
    return with_task(with_table_covers(placed), task)


def with_table_covers(parse: Parse) -> Parse:
    """A cover that the model has no label for. A word for only part of one, as "peat" is, is also left unread."""
    tags = []
    for tag in parse.tags:
        words = parse.text[tag.start : tag.end].lower()
        named = (name for name in TABLE_COVERS if re.search(rf"\b(?:{COVER_TYPES[name].kinds or name})\b", words))
        if (is_noun(tag) or tag.kind in ("cannot", "unread")) and (whole := cover_meant(words)) in TABLE_COVERS:
            tags.append(replace(tag, kind=whole))
        elif is_noun(tag) and tag.kind != "thing" and (part := next(named, None)):
            tags += [replace(tag, kind=part), Tag(tag.start, tag.end, "unread")]
        else:
            tags.append(tag)
    return replace(parse, tags=tuple(tags))


def _without_strays(parse: Parse) -> Parse:
    """Labels that the rest of the request rules out."""
    tags, limited = list[Tag](), of_kind(parse.tags, "over", "under", "largest", "smallest")
    nouns = [tag for tag in parse.tags if is_noun(tag)]
    for tag in parse.tags:
        last, words = tags[-1] if tags else None, parse.text[tag.start : tag.end]
        if tag.kind == "ref" and nouns and not parse.follows:
            continue
        others = [each for each in nouns if each.kind != "land" and each.scope == tag.scope and not each.negated]
        if tag.kind == "land" and tag.role in ("", "from") and not (tag.negated or tag.scope) and others:
            continue  # "land that was built on" is about the building
        if tag.kind == "date" and (years := _YEARS.fullmatch(words)):
            tags += [replace(tag, start=tag.start + years.start(n), end=tag.start + years.end(n)) for n in (1, 2)]
            continue
        if tag.kind in ("over", "under"):
            tag = _size_or_not(tag, parse)
        if tag.kind == "each" and not _ONE_BY_ONE.search(parse.text):
            tag = replace(tag, kind="zones")
        # In "the lakes, leaving out the biggest lake", it is the patch that is left out, and not the cover.
        if (
            tag.negated
            and limited
            and not tag.role
            and any(n.kind == tag.kind and not (n.negated or n.role) for n in nouns)
        ):
            tag = replace(tag, negated=False)
        if (
            tag.kind == "vegetation"
            and tag.role in CHANGES
            and last
            and last.kind in ("forest", "cropland")
            and last.end + 1 == tag.start
        ):
            tag = replace(tag, kind="")  # "forest regrowth"
        if is_verb(tag) and words.lower().startswith("add") and parse.text[tag.end :].startswith((" up", " together")):
            continue  # a sum, and no gain
        if tag.kind == "cannot" and words.lower() in ("year", "date") and of_kind(parse.tags, "date"):
            continue
        if parse.follows and last and _REPLACED.search(parse.text[: tag.start]):
            continue
        tags.append(tag)
    return replace(parse, tags=tuple(tags))


def _with_whole_names(parse: Parse) -> Parse:
    """Capitals show where a name begins and ends: all of Willow Creek Ranch is the place."""
    tags = list(parse.tags)
    for name in _NAME.finditer(parse.text):
        held = [tag for tag in tags if tag.start < name.end() and name.start() < tag.end]
        zones = of_kind(held, "zone")
        if (
            zones
            and all(is_noun(tag) or tag.kind in ("zone", "zones", "unread") for tag in held)
            and "'" not in name[0]
        ):
            whole = replace(zones[0], start=min(name.start(), held[0].start), end=max(name.end(), held[-1].end))
            tags = sorted([*(tag for tag in tags if tag not in held), whole], key=lambda tag: tag.start)
    return replace(parse, tags=tuple(tags))


def _size_or_not(tag: Tag, parse: Parse) -> Tag:
    """A fraction with no unit is an index's level, and a unit with no number is the answer's."""
    words, before = parse.text[tag.start : tag.end], parse.text[: tag.start].split()[-1:]
    if not quantities.unit_in(words) and of_kind(parse.tags, *INDEX_NAMES) and abs(quantities.number(words) or 1) < 1:
        return replace(tag, kind="above" if tag.kind == "over" else "below")
    counted = before and (
        before[0] in ("a", "an") or (quantities.number(before[0].rstrip(",")) and not before[0].endswith(","))
    )
    return replace(tag, kind="unit") if _ONLY_A_UNIT.fullmatch(words) and not counted else tag


def with_whole_numbers(parse: Parse) -> Parse:
    """A tag that holds part of a number takes all of it: the "3" of "0.3" is no level."""
    numbers, tags = [match.span() for match in _NUMBER.finditer(parse.text)], list[Tag]()
    for tag in parse.tags:
        if tag.kind in _NUMERIC:
            for start, end in numbers:
                is_range = re.fullmatch(r"[\d.]+-[\d.]+", parse.text[start:end])
                if start < tag.end and tag.start < end and not is_range:
                    tag = replace(tag, start=min(start, tag.start), end=max(end, tag.end))
        if not (tags and tags[-1].kind == tag.kind and tags[-1].start <= tag.start and tag.end <= tags[-1].end):
            tags.append(tag)
    return replace(parse, tags=tuple(tags))


def with_task(parse: Parse, task: Task) -> Parse:
    """The task's label settles whether a thing is only called new, and that a bare comparison is one of dates."""
    tags = parse.tags
    things, covers = of_kind(tags, "thing"), [tag for tag in tags if is_noun(tag) and tag.kind != "thing"]
    if (
        task in ("vqa", "caption", "grounding")
        and not parse.follows
        and (parse.ask == "open" or (things and not covers))
    ):
        return replace(parse, tags=tuple(replace(tag, role="") for tag in tags if not is_verb(tag)))
    undated = not any(tag.role or is_when(tag) for tag in tags) and not parse.follows
    if task == "change" and undated and (parse.ask in ("describe", "open") or (parse.ask == "map" and not covers)):
        return replace(parse, tags=(*tags, Tag(len(parse.text), len(parse.text), role="changed")))
    return parse
