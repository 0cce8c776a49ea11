"""The few things about tags that the tagger cannot know."""

import re
from dataclasses import replace

from satquery.labels import Task
from satquery.reading.mentions import is_noun, is_verb, is_when, of_kind
from satquery.reading.tags import Parse, Tag

_NUMERIC = ("above", "below", "over", "under", "within", "outside", "date", "more", "fewer", "breaks", "point")
_NUMBER = re.compile(r"(?<![\w.])-?\d*[.,]?\d+(?:[.,/:-]\d+)*")
_YEARS = re.compile(r"(\d{4}) ?(?:[-–/]|to) ?(\d{4})")


def with_whole_numbers(parse: Parse) -> Parse:
    """A tag that holds part of a number takes all of it: the "3" of "0.3" is no level."""
    numbers, tags = [match.span() for match in _NUMBER.finditer(parse.text)], list[Tag]()
    for tag in parse.tags:
        if tag.kind in _NUMERIC:
            for start, end in numbers:
                is_range = re.fullmatch(r"[\d.]+-[\d.]+", parse.text[start:end])
                if start < tag.end and tag.start < end and not is_range:
                    tag = replace(tag, start=min(start, tag.start), end=max(end, tag.end))
        if tag.kind == "date" and (years := _YEARS.fullmatch(parse.text, tag.start, tag.end)):
            tags += [replace(tag, start=years.start(n), end=years.end(n)) for n in (1, 2)]
        elif not (tags and tags[-1].kind == tag.kind and tags[-1].start <= tag.start and tag.end <= tags[-1].end):
            tags.append(tag)
    return replace(parse, tags=tuple(tags))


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
