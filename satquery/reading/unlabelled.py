"""Words for what the model has no label for. It would take them for the nearest thing that it knows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from satquery.query.covers import COVERS, stem
from satquery.query.model import FACTS, Query
from satquery.query.names import word_spans
from satquery.reading.mentions import is_noun, of_kind
from satquery.reading.tags import IMAGES, INDEX_NAMES, Parse
from satquery.reading.understanding import Understanding

_DATE = r"(?:date|month|acquisition|pass|week|season|year|day)"
_FEW = r"(?:\d+|two|three|four|five|six|ten)"
_AVERAGE = r"(?:mean|median|average|avg|typical)"
_PATCH = r"(?:patch|fragment|cluster|clearing|pond|lake|water ?bod|stand|block|field|scar)\w*"
_ZONES = r"(?:zone|district|ward|parish|block|farm|count(?:y|ie)|region|plot|paddock|catchment|propert(?:y|ie))s"
_KINDS = {
    "spread": r"standar\w* dev\w*|st\.? ?dev\w*|std|sd|variance|variability|(?<!50th )(?:percent|quart|quant|dec)iles?"
    r"|p(?!50)\d\d|q[13] of|iqr|interquartile|skew(?:ness)?|kurtosis|gini|coefficient of \w+"
    r"|(?:harmonic|geometric) mean|the mode|entropy|cor+elat\w+|confidence interval|probability",
    "ranges": r"severity|vigou?r class\w*|reclassify|cut-?offs at|(?:breaks|split) at|in steps of",
    "patches": rf"{_AVERAGE} (?:[\w-]+ ){{0,2}}{_PATCH} (?:size|area)s?|{_AVERAGE} (?:[\w-]+ ){{0,2}}patch"
    rf"|{_AVERAGE} (?:size|area) of|(?:big|large) (?:is|are) the {_AVERAGE}|(?:big|large) are .{{0,40}} on average",
    "rates": r"(?:per|a) (?:year|month|annum)(?! (?:ago|later|earlier|apart|or))|(?<=/)(?:yr|year|month)"
    r"|(?:annual(?:ly)?|yearly|monthly)(?! (?:\w+ )?re(?:port|turn))"
    r"|per (?:person|capita|head|household|resident|inhabitant)",
    "ratios": r"doubl(?:e|ed|ing)(?![- ](?:check|bounce))|tripl(?:e|ed|ing)|halved|twice|\w+-fold"
    r"|times (?:as|more|less|the|larger|bigger|smaller)",
    "picks": rf"(?:top|bottom|which|what) {_FEW} (?:{_ZONES}|areas have|by|have|has)|{_FEW} {_ZONES} with"
    rf"|{_ZONES} (?:with|that have|having|have|had|got) (?:over|under|(?:more|less) th[ae]n|at least)",
    "dates": rf"time[- ]series|trend|tendency|(?:each|every|per|by|which|what) {_DATE}s?"
    rf"|{_DATE} (?:by|to) {_DATE}|{_DATE}s with"
    r"|every image|each of the images|through(?:out)? the (?:year|season)|all year|how often (?:is|was|were|does it)"
    r"|when (?:was|were|did)|(?:earliest|first|last) (?:date|month|time) (?:a|an|the|that|with|on)",
    "lengths": r"(?:km|kilomet(?:re|er)s?|miles?) of (?:road|rail|track|pipe|canal|line|fence|shore|coast)\w*"
    r"|(?:length|perimeter) of",
    "supposed": r"would (?:be )?(?:flood|burn|go|be lost)\w* if",
}
_UNLABELLED = re.compile(rf"\b(?:{'|'.join(_KINDS.values())})\b", re.IGNORECASE)
# Two dates can say these only of a change, as in "never flooded".
_OVER_DATES = re.compile(r"\b(?:ever(?! so)|never(?! mind)|always|over time)\b", re.IGNORECASE)
_RATIO = re.compile(r"(?<!burn )\bratio\b", re.IGNORECASE)  # a part's to its whole is a share
_AVERAGED = re.compile(rf"(?<!I )\b{_AVERAGE}\b(?! nothing)", re.IGNORECASE)  # only an index has one
_ACCOUNTS = (*IMAGES, "zone", "unread", "cannot", "thing")


def unlabelled_words(parse: Parse) -> list[str]:
    """Those in the sentences that hold the request, unless they are part of a name or a date, or are already unread."""
    of_the_file = parse.ask in FACTS and not any(map(is_noun, parse.tags))
    if not parse.tags or of_the_file or parse.ask in ("open", "describe"):
        return []
    ends = [0, *(match.end() for match in re.finditer(r"[.?!] (?=[A-Z])", parse.text)), len(parse.text)]
    start = max(end for end in ends if end <= parse.tags[0].start)
    stop = min(end for end in ends if end >= parse.tags[-1].end)
    held, roles = of_kind(parse.tags, *_ACCOUNTS), {tag.role for tag in parse.tags} - {""}
    applies = {
        _UNLABELLED: True,
        _AVERAGED: parse.ask in ("area", "map", "count") and not of_kind(parse.tags, *INDEX_NAMES),
        _OVER_DATES: not roles and parse.ask != "net",
        _RATIO: parse.ask != "share" or bool(roles & {"from", "to"}),
    }
    found = (match for each in applies if applies[each] for match in each.finditer(parse.text, start, stop))
    return [match[0] for match in found if not any(t.start < match.end() and match.start() < t.end for t in held)]


def with_layers_unread(meant: Understanding, question: str, layers: Sequence[str]) -> Understanding:
    """With a layer of canals attached, "canals" are those, and the model would read them as water."""
    names, spans = {stem(name) for name in layers} - {stem(name) for name in COVERS}, word_spans(question)
    runs = (question[start:end] for place, (start, _) in enumerate(spans) for _, end in spans[place : place + 3])
    if not names or not (said := [words for words in runs if stem(words) in names]):
        return meant

    def marked(query: Query) -> Query:
        return query.model_copy(update={"unread": list(dict.fromkeys([*query.unread, *said]))[:200]})

    query = meant.reading.query and marked(meant.reading.query)
    reading = meant.reading.model_copy(update={"query": query, "alternatives": []})
    return replace(meant, reading=reading, queries=tuple(map(marked, meant.queries)), alternatives=())
