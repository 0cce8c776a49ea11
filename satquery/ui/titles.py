"""What the list calls each answer. Where questions are the same, it adds what tells the answers apart."""

from collections import Counter
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from satquery.dispatch.capabilities import TITLES
from satquery.present.words import understood
from satquery.request import request_steps
from satquery.schemas import Report
from satquery.sources.source import Source
from satquery.ui.state import PageState

_LONGEST = 140  # letters of each part


def titles_of(answers: Sequence[tuple[PageState, Report]]) -> list[str]:
    titles = [_short(report.question or _queries(state, report) or "Your query") for state, report in answers]
    for fact in _FACTS:
        said = [_short(fact(*answer)) for answer in answers]
        kinds = Counter(title for title, _ in set(zip(titles, said, strict=True)))
        titles = [f"{t} · {own}" if own and kinds[t] > 1 else t for t, own in zip(titles, said, strict=True)]
    # Two files can have one name.
    return [f"{t} ({titles[:at].count(t) + 1})" if titles.count(t) > 1 else t for at, t in enumerate(titles)]


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _queries(_: PageState, report: Report) -> str:
    steps = request_steps(report) if report.plan.steps else []
    return "; ".join(understood(query) for step in steps if (query := step.asked or step.query))


def _name(file: str | PathLike[str] | Source) -> str:
    return file.title if isinstance(file, Source) else Path(file).name


_FACTS: tuple[Callable[[PageState, Report], str], ...] = (
    _queries,
    lambda state, _: ", ".join(map(_name, state.sources)),
    lambda state, _: f"zones from {_name(state.zones)}" if state.zones else "",
    lambda state, _: f"against {_name(state.reference.image)}" if state.reference else "",
    lambda state, _: f"with {', '.join(layer.name for layer in state.layers)}" if state.layers else "",
    lambda state, _: TITLES[task] if (task := state.task or state.pick) else "",
    lambda _, report: ", ".join(asset.date for asset in report.assets if asset.date),
)
