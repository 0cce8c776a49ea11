"""From the parts that the model gives words, to what they name. What names nothing known is left unread."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import NamedTuple

from satquery.query.covers import COVERS, cover_meant, stem
from satquery.query.model import InLayer, Thing
from satquery.query.names import word_spans, words_in
from satquery.query.quantities import INDICES, OWN_VALUES, unit_of
from satquery.reading import quantities
from satquery.reading.attached import Attached, LayerFacts
from satquery.reading.mentions import SHAPES, is_verb, of_kind, request_span
from satquery.reading.places import with_places
from satquery.reading.tags import CHANGES, Parse, Tag
from satquery.reading.vocabulary import (
    GRAMMAR,
    SLOPE,
    CoverMeant,
    cover_around,
    cover_called,
    is_any_ground,
    is_any_value,
    is_negative,
    is_single_object,
    layer_key,
    quantity_called,
    share_as_rank,
    statistic_called,
)

_OPEN = ("ground", "thing", "quantity", "cannot", "unread")  # the kinds of tag that may hold any name
_HOMES = re.compile(r"(?:house|home|dwelling|propert(?:y|ie))s?", re.IGNORECASE)
_VAGUE = {
    band: re.compile(words, re.IGNORECASE)
    for band, words in {"vv": "backscatter|radar", "swir16": "swir|short.?wave", "rededge071": "red.?edge"}.items()
}
_CLASSES = re.compile(r"bins?|ranges?|class(?:es)?")
_ENDS = ("from", "to")
_PASSED_OVER = object()  # an attached name in the request, to which the model gave no part
_LONGEST = 5  # words of a name
_DIFFERENCE = re.compile(r"(?:delta|[dδΔ])[ _-]?(?=\w{3})", re.IGNORECASE)
_REFERENCE = re.compile(
    r"\b(?:(?:ESA )?World ?Cover|Dynamic World)(?: 20\d\d)?(?: (?:map|layer|data))?"
    r"|\breference (?:land[- ]?cover |class )?(?:map|layer)",
    re.IGNORECASE,
)


class Measured(NamedTuple):
    """What a `quantity` tag names."""

    name: str
    layer: str | None = None
    unit: str | None = None  # of a layer's values
    summed: bool = False  # it counts something, such as people
    reversed: bool = False  # dNBR is the earlier minus the later, and a query's difference the other way round


def look_up(parse: Parse, attached: Attached, filler: Collection[str] = ()) -> Parse:
    """Afterwards a cover's tag has the cover's name for its kind, and a vector layer's has its shape.

    `filler` are ordinary words, which a zone of the same name does not take over.
    """
    parse = with_places(_with_reference(parse), attached.zones, filler)
    if attached.classes or attached.legend or attached.layers:
        parse = _with_own_names(parse, attached, filler)
    tags = [found for tag in parse.tags for found in _named_whole_or_apart(tag, parse, attached)]
    return replace(parse, tags=tuple(_with_heights(tags, parse.text, attached)))


def _retagged(parse: Parse, new: Tag) -> Parse:
    others = [tag for tag in parse.tags if tag.end <= new.start or new.end <= tag.start]
    return replace(parse, tags=tuple(sorted([*others, new], key=lambda tag: tag.start)))


def _held(parse: Parse, start: int, end: int) -> list[Tag]:
    return [tag for tag in parse.tags if tag.start < end and start < tag.end]


def _with_reference(parse: Parse) -> Parse:
    for match in _REFERENCE.finditer(parse.text, *request_span(parse)):
        if not of_kind(held := _held(parse, *match.span()), "drop"):
            parse = _retagged(parse, Tag(*match.span(), "reference", scope=held[0].scope if held else ""))
    return parse


def _with_own_names(parse: Parse, attached: Attached, filler: Collection[str]) -> Parse:
    """An attached name gets one tag, however the model cut it up: a solar farm is no kind of farm."""
    names = {stem(name) for name in (*attached.classes, *attached.legend, *attached.layers) if not cover_meant(name)}
    names |= {stem(name) for name in attached.layers if name.lower() not in COVERS}
    text, spans, done = parse.text, word_spans(parse.text), list[Tag]()
    first, last = request_span(parse)
    for length in range(_LONGEST, 0, -1):
        for (start, _), (_, end) in zip(spans, spans[length - 1 :], strict=False):
            if stem(text[start:end]) not in names or any(start < tag.end and tag.start < end for tag in done):
                continue
            if not (held := _held(parse, start, end)):
                if (
                    first <= start < last
                    and parse.ask not in ("open", "describe")
                    and text[start:end].lower() not in filler
                ):
                    parse = _retagged(parse, Tag(start, end, "unread", meant=_PASSED_OVER))
                continue
            if held[0].start < start or end < held[-1].end or (length == 1 and held[0].kind not in _OPEN):
                continue
            like = held[-1] if length == 1 else replace(held[-1], role=held[-1].role * (held[-1].role in _ENDS))
            head = next((tag for tag in of_kind(parse.tags, "ground") if tag.start == end + 1), None)
            if head and head.role not in CHANGES and _own(text[start : head.end], attached):
                like, end = head, head.end
            done.append(replace(like, start=start, end=end, kind=like.kind if like.kind in _OPEN else "thing"))
            parse = _retagged(parse, done[-1])
    return parse


def _own(words: str, attached: Attached) -> Tag | None:
    """The layer or class of that name, as a tag with no place yet."""
    for name in attached.layers:
        if stem(name) == stem(words) and words.lower() not in COVERS:
            return _layer(name, attached)
    head, _, last = words.rpartition(" ")
    for said in (words, head) if head and (cover_called(last) or is_any_ground(last)) else (words,):  # "rice fields"
        if cover_meant(said):
            continue
        if any(stem(name) == stem(said) for name in attached.classes):
            return Tag(0, 0, "thing", meant=said[:200])
        own = next((name for name in attached.legend if stem(name) == stem(said)), None)
        if own and not cover_called(said):  # "the lake" is the image's, whatever a legend calls water
            return Tag(0, 0, "thing", meant=Thing(words=own[:200], on="reference"))
    return None


def _layer(name: str, attached: Attached) -> Tag:
    facts = attached.layers[name]
    if facts.kind in SHAPES:
        return Tag(0, 0, facts.kind, meant=InLayer(name=name))
    return Tag(0, 0, "quantity", meant=Measured(OWN_VALUES, name, facts.unit, summed=facts.kind != "surface"))


def _layer_called(words: str, attached: Attached) -> Tag | None:
    """By another word for it, or by a value that some of its features have: "schools", or "primary roads"."""
    if not attached.layers:
        return None
    keys = {name: layer_key(name) for name in attached.layers}
    if all(stem(word) in SLOPE for word in words_in(words)) and (heights := _heights(attached)):
        return Tag(0, 0, "quantity", meant=Measured("slope", heights, "°"))
    said = layer_key(words)
    same = [name for name, key in keys.items() if key == said]
    if same:
        return _layer(same[0], attached) if len(same) == 1 else None
    plain = [name for name, key in keys.items() if key == "buildings" and not _has_kinds(attached.layers[name])]
    if len(plain) == 1 and _HOMES.fullmatch(words):  # people call them so, unless the layer tells houses from barns
        return _layer(plain[0], attached)
    head, _, last = words.rpartition(" ")
    found = [
        Tag(0, 0, facts.kind, meant=InLayer(name=name, field=field, equals=(value,)))
        for name, facts in attached.layers.items()
        for field, values in facts.values.items()
        for value in values
        if stem(value) == stem(head if head and layer_key(last) == keys[name] else words) and value[:1].isalpha()
    ]
    return found[0] if len(found) == 1 else None


def _has_kinds(layer: LayerFacts) -> bool:
    return any(len(values) > 1 and values[0][:1].isalpha() for values in layer.values.values())


def _heights(attached: Attached) -> str | None:
    found = [
        name for name, facts in attached.layers.items() if layer_key(name) == "elevation" and facts.kind == "surface"
    ]
    return found[0] if len(found) == 1 else None


def _named_whole_or_apart(tag: Tag, parse: Parse, attached: Attached) -> list[Tag]:
    """A tag may have run on into the word beside it, as in "lowest NDVI" and "an EVI"."""
    whole = list(_named(tag, parse, attached))
    spans = [(tag.start + start, tag.start + end) for start, end in word_spans(parse.text[tag.start : tag.end])]
    if tag.kind not in ("ground", "quantity", "stat") or not of_kind(whole, "unread", "cannot") or len(spans) < 2:
        return whole
    for extra, rest in ((spans[0], (spans[1][0], tag.end)), (spans[-1], (tag.start, spans[-2][1]))):
        named = list(_named(replace(tag, start=rest[0], end=rest[1]), parse, attached))
        word = parse.text[slice(*extra)].lower()
        if of_kind(named, "unread", "cannot"):
            continue
        if word in GRAMMAR or (tag.kind == "quantity" and _CLASSES.fullmatch(word)):
            return named
        if tag.kind == "quantity" and extra == spans[0] and (meant := statistic_called(word)):
            return [Tag(*extra, "stat", meant=meant), *named]
    return whole


def _named(tag: Tag, parse: Parse, attached: Attached) -> Iterator[Tag]:
    words = parse.text[tag.start : tag.end]
    if tag.kind == "stat":
        meant = statistic_called(words) or (parse.ask == "percentile" and share_as_rank(words, parse.text))
        yield replace(tag, meant=meant) if meant else Tag(tag.start, tag.end, "unread")
        return
    if tag.kind not in _OPEN or tag.meant is _PASSED_OVER:
        yield tag
        return
    own, cover = _own(words, attached), cover_called(words)
    if own and own.kind in SHAPES and cover and any(is_verb(each) for each in parse.tags):
        own = None  # a layer has no new buildings, but built-up land can be new
    if not own and tag.kind == "ground" and cover:
        yield from _cover(tag, cover, words)
    elif found := own or (tag.kind != "unread" and _layer_called(words, attached)):
        role = "" if found.kind in SHAPES and tag.role in _ENDS else tag.role
        yield replace(tag, kind=found.kind, meant=found.meant, role=role)
    elif quantity := _quantity(tag, words):
        yield quantity
    elif cover and _is_cover_after_all(tag, parse, words):
        yield from _cover(tag, cover, words)
    elif tag.kind == "quantity" and is_any_value(words) and len(of_kind(parse.tags, "quantity")) > 1:
        return  # "the green band, as reflectance"
    elif wider := _wider(tag, parse, words, attached):
        yield from (Tag(tag.start, tag.end, "unread"), wider)  # which the nearest query takes
    elif tag.kind == "ground" and is_any_ground(words):
        yield from [replace(tag, kind="")] * (tag.role in CHANGES)
    elif tag.kind == "ground":
        is_sought = parse.ask == "map" and len(parse.tags) == 1 and not tag.role  # as "where are the parks?" is
        yield replace(tag, kind="thing") if is_sought or _is_for_vision(parse) else Tag(tag.start, tag.end, "unread")
    else:
        yield replace(tag, kind="cannot") if tag.kind == "quantity" else tag


def _is_for_vision(parse: Parse) -> bool:
    return parse.ask in ("open", "describe") and not any(tag.role for tag in parse.tags)


def _wider(tag: Tag, parse: Parse, words: str, attached: Attached) -> Tag | None:
    """What is known, of which the words name only a kind or do not say which."""
    if _is_for_vision(parse):
        return None
    if _HOMES.fullmatch(words) and (layer := _layer_called("buildings", attached)):
        return replace(tag, kind=layer.kind, meant=layer.meant)
    if tag.kind == "quantity" and (band := next((band for band, vague in _VAGUE.items() if vague.search(words)), None)):
        return replace(tag, meant=Measured(band, unit=unit_of(band)))
    return replace(tag, kind=name) if tag.kind == "ground" and (name := cover_around(words)) else None


def _cover(tag: Tag, cover: CoverMeant, words: str) -> Iterator[Tag]:
    if cover.how and tag.role in ("lost", "gained") and tag.role != cover.how:
        yield Tag(tag.start, tag.end, "unread")
    yield replace(tag, kind=cover.name, role=cover.how or tag.role, negated=tag.negated or is_negative(words))


def _is_cover_after_all(tag: Tag, parse: Parse, words: str) -> bool:
    """A thing stays one where a vision model is asked about it, and where it is one object: a dam, or a house."""
    if tag.kind == "thing":
        return parse.ask not in ("open", "describe") and bool(cover_meant(words)) and not is_single_object(words)
    return tag.kind == "quantity" or bool(cover_meant(words))


def _quantity(tag: Tag, words: str) -> Tag | None:
    """Words that the model did not take for one must be its very name, so that "red" things and WET ground are not."""
    if tag.kind != "quantity" and not (len(words) > 2 and (words.isupper() or words.lower() in INDICES)):
        return None
    if name := quantity_called(words):
        return replace(tag, kind="quantity", meant=Measured(name, unit=unit_of(name)))
    if (delta := _DIFFERENCE.match(words)) and (name := quantity_called(words[delta.end() :])):
        role = "fell" if name == "nbr" else "difference"
        return replace(
            tag, kind="quantity", role=role, meant=Measured(name, unit=unit_of(name), reversed=name == "nbr")
        )
    return None


def _with_heights(tags: list[Tag], text: str, attached: Attached) -> Iterator[Tag]:
    """ "Above 200 m" names its quantity by its unit."""
    heights = _heights(attached)
    named = any(tag.meant[:2] == (OWN_VALUES, heights) for tag in of_kind(tags, "quantity"))
    for tag in tags:
        is_level = tag.kind in ("above", "below", "breaks")
        if heights and is_level and not named and quantities.is_a_height(text[tag.start : tag.end]):
            yield replace(_layer(heights, attached), start=tag.start, end=tag.start, scope=tag.scope)
            named = True
        yield tag
