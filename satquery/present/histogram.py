"""A statistic's histogram, for the app and the report alike."""

from bisect import bisect
from dataclasses import dataclass

from satquery.present.amounts import percent, unit_name
from satquery.present.names import capital, index_words
from satquery.schemas import Result

_LABELS = 6


@dataclass(frozen=True)
class Histogram:
    """The bars are equally wide, though the outer two reach to the lowest and the highest value."""

    title: str
    bars: list[tuple[float, str]]  # each one's height, as a share of the tallest, and what it holds
    ticks: list[tuple[float, str]]  # places are shares of the width
    tallest: str
    mark: float | None  # the place of the answer's value
    ends: tuple[str, str]


def histogram_of(result: Result) -> Histogram:
    query, bins = result.query, result.histogram
    assert query
    edges, tallest = [bins[0]["low"], *(each["high"] for each in bins)], max(each["share"] for each in bins)
    places, texts = [n / len(bins) for n in range(len(edges))], [f"{edge:,.6g}" for edge in edges]
    bars = [
        (each["share"] / tallest, f"{texts[n]} to {texts[n + 1]}: {percent(each['share'])}")
        for n, each in enumerate(bins)
    ]
    ticks = list(zip(places, texts, strict=True))[1 : -1 : -(-len(bins) // _LABELS)]
    mark = None
    if isinstance(result.value, int | float) and query.measure != "std" and not query.per:
        at = bisect(edges[1:-1], result.value)
        mark = (at + (result.value - edges[at]) / (edges[at + 1] - edges[at] or 1)) / len(bins)
    name = capital(index_words(query.index)) if query.index else "Share of the dates"
    unit = unit_name((result.unit or result.table_unit or "").removesuffix(f"/{query.per}"))
    return Histogram(f"{name}, {unit}" if unit else name, bars, ticks, percent(tallest), mark, (texts[0], texts[-1]))
