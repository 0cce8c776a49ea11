"""Ground over several dates: ever, always and never, and for two dates either, both and neither."""

import re
from collections.abc import Sequence

from satquery.query.images import date_parts
from satquery.query.model import Change, Cover, Not, OverDates, Selection
from satquery.query.tree import on_image, on_two_dates, rewritten
from satquery.reading.mentions import Mentions
from satquery.reading.tags import Tag

_OF_TWO = re.compile(r"\b(?:both|n?either|two|alike)\b|^(?:n?or|and|as well as|and also|and/or)$")


def is_pair(spans: Sequence[Tag], said: Mentions) -> bool:
    return any(_OF_TWO.search(said.words(tag).lower()) for tag in spans)


def over_dates(holds: Selection, spans: Sequence[Tag], whens: Sequence[Tag], said: Mentions) -> Selection:
    span, negated = spans[0], any(tag.negated for tag in spans)
    said.give_up(*(tag for tag in spans if tag.kind != span.kind))
    kind = span.kind
    if isinstance(holds, Not) and kind == "ever" and (negated or re.search("either|any", said.words(span).lower())):
        holds, negated = holds.of, True  # "not water on either date" is never water
    if isinstance(holds, Change) and holds.cover and (holds.how, kind, negated) == ("lost", "ever", True):
        holds, kind, negated = Cover(name=holds.cover), "always", False  # forest never cleared is not all other ground

    def stayed(each: Selection) -> Selection:
        return Cover(name=each.cover) if isinstance(each, Change) and each.cover and each.how == "kept" else each

    ons = list(dict.fromkeys(on for tag in whens if (on := said.image(tag))))
    plain = rewritten(holds, stayed)
    found: Selection = OverDates.model_validate({"is": kind, "holds": on_image(plain, None)})
    assert isinstance(found, OverDates)
    if not is_pair(spans, said):
        said.dates += filter(date_parts, ons)  # they bound the series
        said.give_up(*(tag for tag in whens if tag.kind != "date"))
    elif len(ons) not in (0, 2) or (ons and isinstance(plain, Change)):
        said.give_up(*whens)
    else:
        found = on_two_dates(found, *ons)
    return Not(of=found) if negated else found
