"""Figures in words."""

from satquery.schemas import LegendEntry
from satquery.specialists.layer import CLOUD, NO_DATA, Layer

OPINION = "In a model's opinion, not a measurement: "


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def area(entry: LegendEntry) -> str:
    if entry.area_ha is None:
        return f"{entry.pixels:,} pixels"
    return (
        f"{entry.area_ha:,.{0 if entry.area_ha >= 1000 or not entry.area_ha else 1 if entry.area_ha >= 1 else 3}f} ha"
    )


def amount(entry: LegendEntry) -> str:
    return f"{area(entry)} ({percent(entry.share)})"


def listing(entries: list[LegendEntry]) -> str:
    ranked = sorted((entry for entry in entries if entry.pixels), key=lambda entry: -entry.pixels)
    return ", ".join(f"{entry.label} {amount(entry)}" for entry in ranked)


def extent(name: str, layer: Layer, *, opinion: bool = False) -> str:
    """Such as "Water: 25.0 ha (25.0% of the judged ground), in 1 region, mostly in the north."."""
    total, figures = layer.total(), layer.figures()
    count, location = figures["region_count"], figures["location"]
    where = "spread throughout" if location == "throughout" else f"mostly in the {location}"
    found = (
        f"{area(total)} ({percent(total.share)} of the judged ground), in {count:,} region{'s' * (count != 1)}, {where}"
    )
    sentence = f"{name}: {found if count else 'none found'}."
    return f"{OPINION}{sentence.replace(': ', ', ', 1)}" if opinion else sentence[0].upper() + sentence[1:]


def left_out(layer: Layer) -> list[str]:
    notes = [
        f"{percent(entry.share).capitalize()} of the image {why} and was left out."
        for value, why in ((CLOUD, "is under cloud"), (NO_DATA, "has no data to judge"))
        if (entry := layer.entry(value)).pixels
    ]
    return notes if layer.grid.georeferenced else [*notes, "The image has no scale, so there are no hectares."]
