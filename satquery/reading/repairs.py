"""The few things about tags that the tagger cannot know."""

import re
from dataclasses import replace

from satquery.labels import Task
from satquery.reading.mentions import is_noun, is_verb, is_when, of_kind
from satquery.reading.reductions import OF_VALUES
from satquery.reading.tags import Parse, Tag

_YEARS = re.compile(r"(\d{4}) ?(?:[-–/]|to) ?(\d{4})")
_PASSES = re.compile(r" (?:below|beneath|above|past|to (?:below|under|above|over))\b")
_OF_GROUND = re.compile(r"\b(?:that|which|where|both|two|always|permanent\w*)\b")
_OVER_TIME = ("dates", "starts", "ends", "trend", "ever", "always")
_OF_TIME = re.compile(r"(?:(?:of|the|two) )*(?:dates?|images?|imgs?|pictures?|occasions?|times?|years?|scenes?)")


def tidied(parse: Parse) -> Parse:
    """Cuts and joins that the words themselves settle."""
    tags, text = list[Tag](), parse.text
    over_time = parse.ask == "frequency" or of_kind(parse.tags, *_OVER_TIME)
    for tag in parse.tags:
        words = text[tag.start : tag.end].lower()
        if tag.kind == "date" and (years := _YEARS.fullmatch(text, tag.start, tag.end)):
            tags += [replace(tag, start=years.start(n), end=years.end(n)) for n in (1, 2)]
        elif (
            tags
            and tag.kind in _OVER_TIME
            and tags[-1].kind in _OVER_TIME[-2:]
            and _OF_TIME.fullmatch(text[tags[-1].end + 1 : tag.end])
            and tag.kind != "dates"
        ):
            tags[-1] = replace(tags[-1], end=tag.end)  # "either date" is one phrase
        elif tag.kind in ("ever", "always") and re.search(r"^(?:never|neither|(?:at|on) no\b|not once)", words):
            tags.append(replace(tag, kind="ever", negated=True))
        elif (
            tag.kind == "ground"
            and tag.role == "gained"
            and words.startswith("under")
            and (over_time or "water" not in words)
        ):
            tags.append(replace(tag, role=""))  # on each date, ground is under water or it is not
        elif not tag.kind and tag.role in ("fell", "rose") and _PASSES.match(text, tag.end):
            continue  # "fell below 0.3" is a level, and no amount of change
        elif tag.kind == "always" and parse.ask in OF_VALUES and not _OF_GROUND.search(text.lower()):
            tags.append(replace(tag, kind="dates"))  # a mean "in every image" is one for each
        elif parse.ask == "ranges" and tag.kind in ("above", "below") and not of_kind(parse.tags, "breaks"):
            tags.append(replace(tag, kind="breaks"))
        else:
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
