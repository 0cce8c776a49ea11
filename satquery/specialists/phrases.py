"""Figures in words."""

from dataclasses import replace

from satquery.schemas import LegendEntry, Region
from satquery.specialists.job import Finding
from satquery.specialists.layer import CLOUD, NO_DATA, Layer
from satquery.specialists.subject import Subject
from satquery.specialists.vocabulary import COVERS, FARMED

OPINION = "In a model's opinion, not a measurement: "


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def area(entry: LegendEntry | Region) -> str:
    if entry.area_ha is None:
        return f"{entry.area_px if isinstance(entry, Region) else entry.pixels:,} pixels"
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


def not_only(finding: Finding, subject: Subject) -> Finding:
    """Say so when a cover stands in for the thing that was named: in the answer itself if the two are far apart."""
    thing = (subject.thing or "").lower()
    if not (thing and subject.cover) or subject.others or subject.cover in thing:
        return finding
    note = f"This counts all {subject.cover}, not only “{subject.thing}”."
    if subject.within or FARMED.search(thing) or not COVERS[subject.cover].search(thing):
        return replace(finding, answer=f"{finding.answer} {note}")
    return replace(finding, warnings=[*finding.warnings, note])


def scope(subject: Subject, layer: Layer) -> list[str]:
    """What to add when the question asked about less than the whole map."""
    notes = [f"These figures are for the whole image, not only the {subject.part}."] if subject.part else []
    if subject.largest and layer.regions and layer.regions.largest:
        notes.append(f"The largest region is {area(layer.regions.largest[0])}.")
    return notes


def left_out(layer: Layer) -> list[str]:
    notes = [
        f"{percent(entry.share).capitalize()} of the image {why} and was left out."
        for value, why in ((CLOUD, "is under cloud"), (NO_DATA, "has no data to judge"))
        if (entry := layer.entry(value)).pixels
    ]
    return notes if layer.grid.georeferenced else [*notes, "The image has no scale, so there are no hectares."]
