"""Questions with the whole query that each means, and how well a reader gets them."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from satquery.errors import Cannot
from satquery.locations import QUERY_CORPUS
from satquery.present.words import understood
from satquery.query.covers import stem
from satquery.query.meaning import meaning
from satquery.query.model import Query, Thing, Zone
from satquery.query.names import find_zone
from satquery.query.tree import for_a_pair, over_dates
from satquery.reading.attached import NOTHING, Attached, LayerFacts
from satquery.reading.reader import Reader
from satquery.reading.understanding import Previous, Understanding
from satquery.reading.vocabulary import layer_key

VALIDATION_STYLES, TEST_STYLES = ("planning", "helpdesk", "texting", "insurance"), ("basin", "campus", "charity")
Verdict = Literal["right", "declined", "wrong"]
VERDICTS: tuple[Verdict, ...] = ("right", "declined", "wrong")


@dataclass(frozen=True)
class Case:
    text: str
    query: Query
    previous: Query | None = None
    family: str = "all"
    attached: Attached = NOTHING


def load_styles(names: Sequence[str]) -> list[Case]:
    """Held-out styles, which are never trained on."""
    texts = ((QUERY_CORPUS / "held-out" / f"{name}.jsonl").read_text("utf-8") for name in names)
    rows = [json.loads(line) for text in texts for line in text.splitlines()]
    return [
        Case(
            row["text"],
            Query.model_validate(row["query"]),
            row.get("previous") and Query.model_validate(row["previous"]),
            row["family"],
            attached_in(row),
        )
        for row in rows
    ]


def attached_in(row: Mapping[str, Any]) -> Attached:
    """A row may name the `zones`, `classes` and `layers` that are attached, the last with their kinds.

    If it lists no zones, those of its own queries are attached.
    """
    layers = {
        name: LayerFacts(kind, "m" if layer_key(name) == "elevation" else None)
        for name, kind in row.get("layers", {}).items()
    }
    named = re.findall(
        r'"is": "zone", "name": "([^"]+)"', json.dumps([row.get("query"), row.get("previous")], ensure_ascii=False)
    )
    return Attached(tuple(row.get("zones") or dict.fromkeys(named)), tuple(row.get("classes", ())), layers=layers)


def understand(reader: Reader, cases: Sequence[Case]) -> list[Understanding]:
    return [
        reader.understand([case.text], None, case.attached, Previous(case.previous) if case.previous else None)[0]
        for case in cases
    ]


def verdict(case: Case, got: Understanding, doubted: bool | None = None) -> Verdict:
    """Declined is a refusal, or an answer that lists unread words. `doubted` replaces the reader's own doubt."""
    query = next(iter(got.queries), None)
    if doubted is None:
        doubted = bool(query and query.unsure)
    if query is None or query.beyond or doubted or set(query.unread) - set(query.unsure):
        return "right" if case.query.beyond else "declined"
    if _names_what_is_not_there(query, case):
        return "right" if case.query.beyond else "declined"
    if case.query.beyond and _is_left_to_a_model(query, case):
        return "right"
    query = query if over_dates(case.query) else for_a_pair(query)
    return "right" if len(got.queries) == 1 and meaning(query) == meaning(case.query) else "wrong"


def _names_what_is_not_there(query: Query, case: Case) -> bool:
    """Dispatch then refuses it."""
    try:
        for each in query.selections():
            if isinstance(each, Zone) and each.name:
                find_zone(each.name, case.attached.zones)
    except Cannot:
        return True
    return bool(query.layer and query.layer.name not in case.attached.layers)


def _is_left_to_a_model(query: Query, case: Case) -> bool:
    """A thing that nothing attached supplies is never measured: a vision model may give its opinion on those words."""
    known = {stem(name) for name in case.attached.classes}
    things = [each for each in query.selections() if isinstance(each, Thing) and stem(each.words) not in known]
    return query.measure == "open" or bool(things)


def query_scores(cases: Sequence[Case], found: Sequence[Understanding]) -> dict[str, Any]:
    verdicts = [verdict(case, got) for case, got in zip(cases, found, strict=True)]
    families = defaultdict(list)
    for case, each in zip(cases, verdicts, strict=True):
        families[case.family].append(each)
    misses = [
        {"index": index, "text": case.text, "verdict": each, "wanted": understood(case.query), "got": _in_words(got)}
        for index, (case, got, each) in enumerate(zip(cases, found, verdicts, strict=True))
        if each != "right"
    ]
    return _shares(verdicts) | {
        "families": {name: _shares(each) for name, each in sorted(families.items())},
        "misses": misses,
    }


def query_sweep(
    cases: Sequence[Case], found: Sequence[Understanding], thresholds: Sequence[float]
) -> list[dict[str, Any]]:
    """Coverage is the share of questions that are not declined, and accuracy the share of those that are right."""
    # A case has one verdict if trusted and one if doubted, and comparing queries is slow.
    either = [
        (got.confidence or 1, verdict(case, got, doubted=False), verdict(case, got, doubted=True))
        for case, got in zip(cases, found, strict=True)
    ]
    points = []
    for threshold in thresholds:
        shares = _shares([doubted if sure < threshold else trusted for sure, trusted, doubted in either])
        coverage = shares["right"] + shares["wrong"]
        accuracy = round(shares["right"] / coverage, 4) if coverage else None
        points.append(
            {"threshold": threshold, "coverage": round(coverage, 4), "accuracy": accuracy, "wrong": shares["wrong"]}
        )
    return points


def _shares(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    counts = Counter(verdicts)
    return {"rows": len(verdicts)} | {name: round(counts[name] / len(verdicts), 4) for name in VERDICTS}


def _in_words(got: Understanding) -> str:
    lines = [understood(query) + f" (unread: {', '.join(query.unread)})" * bool(query.unread) for query in got.queries]
    return "; ".join(lines) or "No request"
