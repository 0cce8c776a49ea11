"""What the words themselves settle about their tags. Each rule mends misses on the validation styles."""

import re
from collections.abc import Iterator
from dataclasses import replace

from satquery.labels import Task
from satquery.reading.mentions import is_noun, is_verb, is_when, of_kind
from satquery.reading.reductions import OF_VALUES
from satquery.reading.tags import Parse, Tag
from satquery.reading.vocabulary import GRAMMAR, cover_called

_YEARS = re.compile(r"(\d{4}) ?(?:[-–/]|to) ?(\d{4})")
_PASSES = re.compile(r" (?:below|beneath|above|past|to (?:below|under|above|over))\b")
_OF_GROUND = re.compile(r"\b(?:that|which|where|both|two|always|permanent\w*)\b")
_REPLACED = re.compile(r"(?:instead of|rather than) (?:the |in |to )?$")
_PERMANENT = re.compile(r"permanent(?:ly)?|perennial|year[- ]round")
_EXCEPT = re.compile(r"\b(?:apart from|except|excluding|other than|besides)\b")
_SPANS, _LIMITS = ("ever", "always"), ("over", "under", "largest", "smallest")
_OVER_TIME = ("dates", "starts", "ends", "trend", *_SPANS)


def tidied(parse: Parse) -> Parse:
    text = "".join(character.lower()[0] for character in parse.text)  # of the same length, whatever the script
    tags = [tag for tag in parse.tags if not _is_stray(tag, parse, text)]
    if (neither := re.search(r"\bneither\b", text)) and sum(map(is_when, tags)) == 2 and not of_kind(tags, *_SPANS):
        tags = sorted([Tag(*neither.span(), "ever"), *(replace(t, negated=False) for t in tags)], key=lambda t: t.start)
    levels = of_kind(tags, "above", "below")
    if parse.ask == "area" and len(levels) > 2 and len(of_kind(tags, "quantity")) == 1:
        parse = replace(parse, ask="ranges")
    mended: list[Tag] = []
    for tag in tags:
        mended += _mended(tag, mended[-1] if mended else None, parse, text)
    return replace(parse, tags=tuple(mended))


def _is_stray(tag: Tag, parse: Parse, text: str) -> bool:
    words, before, after = text[tag.start : tag.end], text[: tag.start], text[tag.end :]
    if tag.kind in ("unread", "cannot") and GRAMMAR.issuperset(words.split()):
        return True
    if words in ("continuous", "contiguous", "unbroken"):  # as every patch is
        return bool(of_kind(parse.tags, *_LIMITS))
    if words == "land" and not tag.negated:  # "land that was built on", and "the share of its land"
        return before.endswith((" its ", " their ")) or (tag.role == "from" and sum(map(is_noun, parse.tags)) > 1)
    if tag.kind == "always":  # "at every time step" is one phrase
        return any(
            abs(tag.start - each.end) < 6 or abs(each.start - tag.end) < 6 for each in of_kind(parse.tags, "dates")
        )
    return bool(
        (not tag.kind and tag.role in ("fell", "rose") and _PASSES.match(after))  # "fell below 0.3" is a level
        or (is_verb(tag) and words.startswith("add") and after.startswith((" up", " together")))
        or (parse.follows and tag is not parse.tags[0] and _REPLACED.search(before))
    )


def _mended(tag: Tag, last: Tag | None, parse: Parse, text: str) -> Iterator[Tag]:
    words = text[tag.start : tag.end]
    if tag.kind == "date" and (years := _YEARS.fullmatch(text, tag.start, tag.end)):
        yield from (replace(tag, start=years.start(n), end=years.end(n)) for n in (1, 2))
    elif tag.kind in _SPANS and re.match(r"never|neither|(?:at|on) no\b|not once", words):
        yield replace(tag, kind="ever", negated=True)
    elif tag.kind in _SPANS and last and last.kind in _SPANS and tag.start - last.end < 9 and not tag.negated:
        return  # "either date" is one phrase
    elif (
        tag.role == "kept"
        and _PERMANENT.fullmatch(words)
        and not any(each.negated or each.scope for each in parse.tags)
    ):
        yield replace(tag, kind="always", role="")  # of a series, that is more than its first and last dates
    elif tag.kind == "always" and parse.ask in OF_VALUES and not _OF_GROUND.search(text):
        yield replace(tag, kind="dates")  # a mean "in every image" is one for each
    elif parse.ask == "ranges" and tag.kind in ("above", "below") and not of_kind(parse.tags, "breaks"):
        yield replace(tag, kind="breaks")
    elif tag.kind == "ground":
        yield _mended_ground(tag, last, parse, text)
    else:
        yield tag


def _mended_ground(tag: Tag, last: Tag | None, parse: Parse, text: str) -> Tag:
    words = text[tag.start : tag.end]
    over_time = parse.ask == "frequency" or of_kind(parse.tags, *_OVER_TIME)
    if tag.role == "gained" and words.startswith("under") and (over_time or "water" not in words):
        return replace(tag, role="")  # on each date, ground is under water or it is not
    if tag.negated and not tag.role and of_kind(parse.tags, *_LIMITS):
        # In "the lakes, leaving out the biggest lake", it is the patch that is left out, and not the cover.
        kept = (each for each in of_kind(parse.tags, "ground") if not (each.negated or each.role))
        return replace(tag, negated=cover_called(words) not in {cover_called(text[t.start : t.end]) for t in kept})
    if last and last.negated and last.kind == "ground" and _EXCEPT.search(text, 0, last.start):
        listed = re.fullmatch(r"(?: areas?| land)?(?:,|,? and|,? or) (?:the )?", text[last.end : tag.start])
        return replace(tag, negated=tag.negated or bool(listed and re.match(r",| and | or |[.?]?$", text[tag.end :])))
    return tag


def with_task(parse: Parse, task: Task) -> Parse:
    """The task's label settles whether a thing is only called new, and that a bare comparison is one of dates."""
    tags = parse.tags
    things, covers = (
        [tag for tag in of_kind(tags, "thing") if not tag.meant],
        [tag for tag in tags if is_noun(tag) and tag.kind != "thing"],
    )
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
