"""Ground over several dates: ever, always and never, and for two dates either, both and neither."""

import re
from collections.abc import Sequence

from satquery.query.images import date_parts
from satquery.query.model import Change, Cover, Not, OverDates, Selection
from satquery.query.tree import on_image, on_two_dates, rewritten
from satquery.reading.mentions import Mentions
from satquery.reading.tags import Tag

_OF_TWO = re.compile(r"\b(?:both|n?either|n?or|and|two)\b")


def is_pair(spans: Sequence[Tag], said: Mentions) -> bool:
    return any(_OF_TWO.search(said.words(tag).lower()) for tag in spans)


def over_dates(holds: Selection, spans: Sequence[Tag], whens: Sequence[Tag], said: Mentions) -> Selection:
    span, negated = spans[0], any(tag.negated for tag in spans)
    said.give_up(*(tag for tag in spans if tag.kind != span.kind))
    kind = span.kind
    if isinstance(holds, Not) and negated and kind == "ever":
        holds = holds.of  # "never" has been said of the noun too
    if isinstance(holds, Change) and holds.cover and (holds.how, kind, negated) == ("lost", "ever", True):
        holds, kind, negated = Cover(name=holds.cover), "always", False  # forest never cleared is not all other ground

    def stayed(each: Selection) -> Selection:
        return Cover(name=each.cover) if isinstance(each, Change) and each.cover and each.how == "kept" else each

    ons = list(dict.fromkeys(on for tag in whens if (on := said.image(tag))))
    plain = rewritten(holds, stayed)
    found: Selection = OverDates.model_validate({"is": kind, "holds": on_image(plain, None) if not ons else plain})
    assert isinstance(found, OverDates)
    if len(ons) == 2 and is_pair(spans, said):
        said.dates += [on for on in ons if date_parts(on)] * isinstance(plain, Change)
        found = on_two_dates(found, *ons)
    elif ons and not (len(ons) == 1 and re.fullmatch(r"\d{4}", ons[0])):
        said.give_up(*whens)  # it is of every date that is attached, and not of some
    elif ons:
        said.dates += ons
    elif is_pair(spans, said):
        found = on_two_dates(found)
    return Not(of=found) if negated else found
