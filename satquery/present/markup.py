"""HTML from templates. Every value is escaped, since questions, file names and tags are users' text."""

import base64
import io
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from satquery.dispatch.capabilities import TITLES
from satquery.dispatch.decide import asked_in, wanted_in
from satquery.dispatch.series import dates_of
from satquery.present.amounts import area_in, number, percent
from satquery.present.brief import briefs, other_warnings, settings_words
from satquery.present.charts import bar_chart, matrix
from satquery.present.checking import checked_area, checked_ground
from satquery.present.curves import curve_of, drawing_of
from satquery.present.feature_key import FEATURE_COLOUR, feature_key
from satquery.present.histogram import histogram_of
from satquery.present.summary import describe_asset, describe_pair, sureness
from satquery.present.words import understood
from satquery.query.model import Query
from satquery.query.tasks import compares_dates
from satquery.schemas import Result

if TYPE_CHECKING:
    from PIL.Image import Image


def data_uri(image: "Image", *, lossless: bool = False) -> str:
    """A picture inside the page itself, so that it has no address for anyone else to open."""
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=85, lossless=lossless, method=2)
    return "data:image/webp;base64," + base64.b64encode(buffer.getvalue()).decode()


def picture_title(result: Result, kind: str) -> str:
    """A blended optical + SAR map has two sensors under it, not two dates."""
    blended = result.task == "optical_sar" and not (result.query and compares_dates(result.query))
    return ({"before": "Radar", "after": "Optical"} if blended else {}).get(kind, kind.capitalize())


def query_json(query: Query) -> str:
    """As short as it can be and still run as it did."""

    def given(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: given(each) for key, each in value.items() if each not in (None, [])}
        return list(map(given, value)) if isinstance(value, list) else value

    return json.dumps(given(query.model_dump(mode="json")), ensure_ascii=False)


_templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(
    titles=TITLES,
    area_in=area_in,
    briefs=briefs,
    other_warnings=other_warnings,
    settings_words=settings_words,
    asked_in=asked_in,
    dates_of=dates_of,
    wanted_in=wanted_in,
    sureness=sureness,
    describe_asset=describe_asset,
    describe_pair=describe_pair,
    picture_title=picture_title,
    query_json=query_json,
    understood=understood,
    bar_chart=bar_chart,
    matrix=matrix,
    histogram_of=histogram_of,
    curve_of=curve_of,
    drawing_of=drawing_of,
    feature_key=feature_key,
    feature_colour=FEATURE_COLOUR,
    checked_area=checked_area,
    checked_ground=checked_ground,
    fine_percent=percent,
)
_templates.filters["number"] = number
_templates.filters["percent"] = lambda share: "–" if share is None else f"{share:.0%}"


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)
