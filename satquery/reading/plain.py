"""Tagging without a model. It takes only plain words, and marks every other word that could matter as unread."""

import re

from satquery.labels import Task
from satquery.query.quantities import INDICES
from satquery.reading.lexical import cue, guess_target
from satquery.reading.tags import IMAGES, Parse, Tag

_LABELS: dict[tuple[str, str], str] = {
    ("ground", "gained"): "flood(?:ed|ing|s)?, inundated, burn(?:ed|t), burn scars?",
    ("ground", "lost"): "deforest(?:ed|ation)",
    ("ground", ""): "water bod(?:y|ies), water, lakes?, rivers?, ponds?, reservoirs?, forests?, woods, woodlands?, "
    "tree cover, crops, cropland, farmland, fields, vegetation, vegetated, built[- ]up, urban, towns?, city, "
    "buildings, houses, bare (?:ground|soil|earth), bare, snow, clouds?",
    ("quantity", ""): ", ".join(INDICES),
    ("", "lost"): "lost, loss",
    ("", "gained"): "gained, gain, grown",
    ("", "changed"): "changed?s?, differences?, compare",
    ("unit", ""): "hectares, acres, (?:square|sq) (?:kilomet(?:re|er)s|met(?:re|er)s|miles|km), km2",
    (
        "part",
        "",
    ): "(?<=in the )(?:(?:north|south)[- ]?(?:east|west)|north|south|east|west)(?:ern)?(?: half| quarter)?(?! of)",
    **{
        (name, ""): f"{name}(?= (?:image|one|picture|scene))"
        for name in ("first", "second", "earlier", "later", "radar")
    },
}
_PLAIN_WORDS = {labels: cue(words) for labels, words in _LABELS.items()}
_ASKS = {
    "share": cue("percent(?:age)?(?= of the (?:image|scene))"),
    "count": cue("how many(?! hectares| acres| square| sq| km)"),
    "mean": cue("mean, average"),
    "area": cue("how (?:much|many|big|large), area of, hectares, acres"),
    "presence": cue("(?:is|are) there, any, did, whether"),
    "covers": cue("land[- ]cover"),
    "map": cue("where, locate, highlight, mark, outline, find, show, map"),
    "describe": cue("describe, caption, summari[sz]e, what"),
}
_GRAMMAR = cue(
    "a, an, the, this, these, that, it, is, are, was, were, has, have, been, of, in, on, there, here, me, please, can, "
    "could, you, what, which, all, total, covered, by, land, ground, areas?, images?, scene, pictures?, one, "
    "between, two, dates, and, optical, radar, together, use, to, patches, do, does, cover, for"
)
_FOLLOWS = re.compile(r"(?:and|what about|how about|now)\b(?! (?:how|where|what|is|are)\b)")
_SECOND_REQUEST = re.compile(
    r"\w(?:[,;.?]|,? and|,? then) ((?:how|where|what|is there|are there|outline|map|describe)\b.*)"
)


def parse_plainly(text: str, task: Task) -> Parse:
    lowered = "".join(c.lower()[0] for c in text)  # of the same length, whatever the script
    left, tags = lowered, []

    def take(match: re.Match[str]) -> None:
        nonlocal left
        left = left[: match.start()] + " " * len(match[0]) + left[match.end() :]

    asks = [name for name, pattern in _ASKS.items() if pattern.search(lowered)]
    for (kind, role), pattern in _PLAIN_WORDS.items():
        for match in pattern.finditer(lowered):
            if left[match.start() : match.end()] == match[0] and (kind != "radar" or task != "optical_sar"):
                tags.append(Tag(*match.span(), kind, role))
                take(match)
    follows = _FOLLOWS.match(lowered)
    for pattern in (*_ASKS.values(), _GRAMMAR):
        for match in pattern.finditer(lowered):
            take(match)
    if second := _SECOND_REQUEST.search(lowered):
        tags = [*(tag for tag in tags if tag.end <= second.start(1)), Tag(*second.span(1), "unread")]
        left = left[: second.start(1)]
    if follows:
        take(follows)
    ask = "same" if follows else asks[0] if asks else {"grounding": "map", "vqa": "open"}.get(task, "describe")
    ask = "open" if task == "vqa" and ask == "describe" else ask
    has_subject = follows or any(tag.kind not in ("part", "unit", *IMAGES) for tag in tags)
    if not has_subject and (thing := guess_target(text)) and (start := left.find(thing)) >= 0:
        tags.append(Tag(start, start + len(thing), "thing"))
        left = left.replace(thing, " " * len(thing), 1)
    if task == "change" and not follows and not any(tag.role or tag.kind in IMAGES for tag in tags):
        tags.append(Tag(0, 0, role="changed"))
    tags += [Tag(*match.span(), "unread") for match in re.finditer(r"[\w<>%]+(?:[ .'-][\w<>%]+)*", left)]
    return Parse(text, ask, bool(follows), tuple(sorted(tags, key=lambda tag: tag.start)))
