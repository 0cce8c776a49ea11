"""The colour of each zone on a shaded map, and the key to those colours."""

import math
from collections.abc import Container
from dataclasses import dataclass

from satquery.present.charts import BarChart, bar_chart
from satquery.present.table import on_map_date
from satquery.schemas import Result

_RISING = ("#d5efe9", "#9bd6cb", "#55b3a6", "#1f8579", "#07524b")
_FALLING = ("#fde3c8", "#f8bc85", "#e98c43", "#c05d14", "#813708")
_NOTHING, _UNJUDGED = "#ffffff", "#6b7280"
Shade = tuple[str, str]  # its label and its colour


@dataclass(frozen=True)
class Shading:
    title: str
    colours: dict[str, str]  # by zone
    key: list[Shade]


def shading_of(result: Result, shown: Container[str] | None = None) -> Shading:
    """Of an answer by zone. The key is of the zones that are `shown`."""
    assert result.query
    chart = bar_chart(on_map_date(result))
    values = {line.name: value for line in chart.lines if (value := line.cells[0].value) is not None}
    if chart.key is not None:
        shades = _main_covers(chart)
    elif result.query.measure == "presence":
        shades = {zone: ("yes", _RISING[3]) if value else ("no", _NOTHING) for zone, value in values.items()}
    else:
        shades = _steps(
            values,
            whole=result.query.measure in ("count", "features") and not result.query.per,
            signed=result.query.measure == "net",
        )
    shades |= {line.name: ("no figure", _UNJUDGED) for line in chart.lines if line.name not in shades}
    shades = {zone: shade for zone, shade in shades.items() if shown is None or zone in shown}
    title = chart.titles[1] if chart.key is None else f"{chart.parts}: the main range" if chart.parts else "Main cover"
    title += f", on {result.figures['map_date']}" if result.query.per_date else ""
    return Shading(title, {zone: colour for zone, (_, colour) in shades.items()}, list(dict.fromkeys(shades.values())))


def _main_covers(chart: BarChart) -> dict[str, Shade]:
    covers = [(cover, colour or _NOTHING) for cover, colour in (chart.key or {}).items()]
    sizes = {line.name: [cell.value or 0 for cell in line.cells[: len(covers)]] for line in chart.lines}
    return {zone: covers[own.index(max(own))] for zone, own in sizes.items() if any(own)}


def _steps(values: dict[str, float], *, whole: bool, signed: bool) -> dict[str, Shade]:
    """Equal, round steps away from 0, so that a gain and a loss of one size are equally dark."""
    rough = max(map(abs, values.values()), default=0) / len(_RISING) or 1
    power = 10.0 ** math.floor(math.log10(rough))
    step = max(next(lead * power for lead in (1, 2, 3, 4, 5, 10) if lead * power >= rough * (1 - 1e-9)), whole)

    def edge(value: float) -> str:
        return f"{value:{'+' * signed},.10g}" if value else "0"

    def shade(value: float) -> Shade:
        if not value:
            return "0", _NOTHING
        place = min(max(math.ceil(abs(value) / step - 1e-9), 1), len(_RISING))
        low, high = sorted(math.copysign(step * each, value) for each in (place - 1, place))
        label = " to ".join(dict.fromkeys([edge(low + whole), edge(high)]))
        return label, (_RISING if value > 0 else _FALLING)[place - 1]

    return {zone: shade(value) for zone, value in values.items()}
