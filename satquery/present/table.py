"""A result's table, as people read it."""

from collections.abc import Mapping

from satquery.present.amounts import UNIT_NAMES, number, percent, unit_name
from satquery.present.names import capital, ordinal, quantity_title
from satquery.query.amount import PER_HECTARE, Unit
from satquery.query.measures import Value
from satquery.query.quantities import unit_of
from satquery.schemas import Result

Row = Mapping[str, Value]
_TITLES = {"area_px": "Pixels", "judged_share": "Visible"}


def picked_names(result: Result) -> list[str]:
    """The zones or dates of its table that are the answer."""
    return result.value if isinstance(result.value, list) else [result.value] if isinstance(result.value, str) else []


def figure_rows(result: Result) -> list[dict[str, Value]]:
    """The table as it is saved or printed: with the unit of each value, and whether a pick took its row."""
    query, picked = result.query, set(picked_names(result))

    def added(row: Row) -> dict[str, Value]:
        cells: dict[str, Value] = {"unit": result.table_unit} if result.table_unit and "value" in row else {}
        if "range" in row and query and query.index and (unit := unit_of(query.index.name)):
            cells["range_unit"] = unit
        return cells | ({"picked": row.get("zone", row.get("date")) in picked} if query and query.pick else {})

    return [row | added(row) for row in result.table]


def on_map_date(result: Result) -> Result:
    """Of a table by date, only the rows of the date that the map shows."""
    if not (result.query and result.query.per_date):
        return result
    rows = [row for row in result.table if row["date"] == result.figures["map_date"]]
    return result.model_copy(update={"table": rows, "query": result.query.model_copy(update={"per_date": None})})


def area_unit(result: Result) -> Unit:
    """The unit that was asked for, if the image has a scale."""
    assert result.query
    if all(row["area_ha"] is None for row in result.table) and any(row["area_px"] for row in result.table):
        return "px"
    return "ha" if result.query.unit == "percent" else result.query.unit


def area_of(row: Row, unit: Unit) -> float:
    return int(row["area_px"] or 0) if unit == "px" else float(row["area_ha"] or 0) * PER_HECTARE[unit]


def value_title(result: Result) -> str:
    """What each zone's value is."""
    query = result.query
    assert query
    own = query.reducer.unit(query, scaled=area_unit(result) != "px")  # a saved report may have no `table_unit`
    title, unit = query.reducer.heading or query.reducer.title, unit_name(result.table_unit or own)
    if query.index:
        change = "change in " * (query.index.on == "difference")
        title = title if query.rank is None else f"{ordinal(query.rank)} percentile"
        title += f" {change}{quantity_title(query.index)}"
    if query.layer:
        title += f" of {query.layer.name}"
    return f"{title}, {unit}" if unit else title


def range_title(result: Result) -> str:
    assert result.query and result.query.index
    index = result.query.index
    if isinstance(result.query.breaks, str):
        return capital(result.query.breaks)
    title, unit = capital("change in " * (index.on == "difference") + quantity_title(index)), unit_of(index.name)
    return f"{title}, {unit}" if unit else title


def table_columns(result: Result) -> dict[str, str]:
    """The columns that are worth showing, with their titles."""
    assert result.query
    measure, fullest = result.query.measure, max(result.table, key=len)
    hidden = {"area_ha", "doubtful_ha"} if area_unit(result) == "px" else {"area_px"}
    if "range" in fullest:
        hidden |= {"low", "high"}
    if "value" in fullest and measure in ("area", "map", "onset") and not result.query.per:
        hidden = {"area_ha", "area_px"}  # the value is the area
    unit = UNIT_NAMES[area_unit(result)]
    titles = _TITLES | {"value": value_title(result), "area_ha": f"Area, {unit}", "doubtful_ha": f"Doubtful, {unit}"}
    if "range" in fullest:
        titles["range"] = range_title(result)
    if measure == "net":
        titles |= {"area_ha": f"Later, {unit}", "area_px": "Later, pixels"}
    return {column: titles.get(column, column.capitalize()) for column in fullest if column not in hidden}


def printed_rows(result: Result) -> list[dict[str, Value]]:
    """The table under its titles, with its areas in the answer's unit and its shares in percent."""
    if not (result.table and result.query):
        return []
    scales = dict.fromkeys(("area_ha", "doubtful_ha"), _per_hectare(result)) | {"share": 100, "judged_share": 100}
    columns = {key: title + ", %" * key.endswith("share") for key, title in table_columns(result).items()}
    columns |= {"picked": "Picked"} if result.query.pick else {}

    def cell(row: Row, key: str) -> Value:
        value = row.get(key)
        return value * scales[key] if key in scales and isinstance(value, int | float) else value

    return [{title: cell(row, key) for key, title in columns.items()} for row in figure_rows(result)]


def _per_hectare(result: Result) -> float:
    assert result.query
    return PER_HECTARE.get(result.query.unit, 1)


def table_cell(result: Result, column: str, value: Value) -> str:
    assert result.query
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if column in ("share", "judged_share"):
        return percent(value)
    if column.endswith("_ha"):
        return number(value * _per_hectare(result))
    if column == "value" and result.query.index and result.query.measure != "sum" and abs(value) < 10:
        return f"{value:.3f}"
    if column == "value" and result.query.measure == "sum" and abs(value) >= 10:
        return number(round(value))  # people are counted whole
    return "+" * (column == "value" and result.query.measure == "net" and value > 0) + number(value)
