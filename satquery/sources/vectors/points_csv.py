"""Reading a table of points, which has a column of longitudes and one of latitudes."""

import csv
import io
import re

import numpy as np
import shapely

from satquery.config import Limits
from satquery.decoding import decode_text
from satquery.sources.vectors.features import Fault, Features, check_table

CSV_SUFFIXES = (".csv", ".tsv")
_TITLES = ((r"lon|long|lng|longitude", r"lat|latitude"), (r"(point )?x", r"(point )?y"))
_FIX = "give it one column called longitude and one called latitude, in decimal degrees"


def read_points_csv(data: bytes, limits: Limits) -> Features:
    """Its other columns stay text, since 007 may be a name."""
    text = re.sub(r'\A\s*(?:"?sep=."?\s*\n)?', "", str(decode_text(data) or ""))  # Excel's own first line
    delimiter = max(",;\t|", key=text.partition("\n")[0].count)
    try:
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
        titles = [title.strip() for title in next(lines, [])]
        columns = _coordinates(titles)
        rows = [(lines.line_num, row) for row in lines if any(map(str.strip, row))]
    except csv.Error:
        raise Fault(f"is not valid CSV, or is cut short, at line {lines.line_num:,}; export it again") from None
    check_table(len(rows), len(titles), limits, "any")
    points = np.empty((len(rows), 2))
    for at, (line, row) in enumerate(rows):
        if len(row) < len(titles) or any(row[len(titles) :]):
            raise Fault(f"has {len(row)} values in line {line:,}, and {len(titles)} titles; mend or remove that line")
        try:
            points[at] = [float(row[each].replace(",", ".").replace("\N{MINUS SIGN}", "-")) for each in columns]
        except ValueError:
            raise Fault(f"has no place in decimal degrees in line {line:,}; mend or remove that line") from None
    if not (abs(points) <= (360, 90)).all():  # a row of totals is no place either
        raise Fault(f"has coordinates that are not degrees; {_FIX}")
    cells = {title: [row[at].strip() or None for _, row in rows] for at, title in enumerate(titles) if title}
    return Features(
        np.asarray(shapely.points(points)), {title: np.fromiter(each, object) for title, each in cells.items()}
    )


def _coordinates(titles: list[str]) -> list[int]:
    plain = [re.sub(r"\(.*|[_ ](?:dd|deg|wgs84)$", "", each.lower()).replace("_", " ").strip() for each in titles]
    for pair in _TITLES:
        found = [
            [at for at, title in enumerate(plain) if re.fullmatch(f"(decimal ?)?({each})", title)] for each in pair
        ]
        if all(len(each) == 1 for each in found):
            return [each[0] for each in found]
        if all(found):
            break
    raise Fault(f"does not say where its points are; {_FIX}")
