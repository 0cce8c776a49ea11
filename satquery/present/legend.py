"""The label and the colour of each value of a map."""

from satquery.analysis.codes import CLOUD, NO_DATA
from satquery.analysis.layer import CONTEXT, Layer, Meaning
from satquery.methods.burns import SEVERITIES
from satquery.present.names import quantity_title, range_words
from satquery.present.sizes import in_unit
from satquery.present.words import ground, phrase
from satquery.query.amount import Unit
from satquery.query.covers import TABLE, cover_title
from satquery.query.model import Change, Cover, Index, Selection
from satquery.query.tree import subject_of
from satquery.schemas import LegendEntry

HIGHLIGHT = "#ffe600"
COLOURS = {
    **{cover.name: cover.colour for cover in TABLE},
    # Kinds of change.
    "new water": "#1e90ff",
    "water lost": "#b45309",
    "vegetation lost": "#ff3d71",
    "vegetation gained": "#65d645",
    "became darker": "#1e90ff",
    "became brighter": "#ff6a00",
    "index rose": "#65d645",
    "index fell": "#ff3d71",
    "unchanged": "#475569",
}
_RAMP = ("#3b4cc0", "#d9b382", "#f0e442", "#7fc94a", "#0b7a35")
_DIVERGING = ("#b2182b", "#ef8a62", "#f7f7f7", "#7fc94a", "#0b7a35")
_SEVERITIES = dict(zip(SEVERITIES, ("#fde68a", "#ffb020", "#ff5a00", "#b5179e"), strict=True))
_SENSORS = (None, "#a78bfa", "#ffe600", "#00e5ff")
_SPARE = (HIGHLIGHT, "#00e5ff", "#f472b6", "#fb923c", "#a78bfa", "#2dd4bf", "#f87171", "#a3e635")
_OWN = (HIGHLIGHT, "#d946ef", "#ff6a00", "#2dd4bf", "#6d28d9", "#ffffff", "#92400e", "#f9a8d4")
_LEFT_OUT = {CLOUD: ("cloud or its shadow, left out", "#e5e7eb"), NO_DATA: ("no data, left out", "#111827")}


def legend_of(layer: Layer, unit: Unit = "ha") -> list[LegendEntry]:
    """The values that the map holds."""
    styles: dict[int, tuple[str, str]] = {}
    for place, (value, meaning) in enumerate(layer.meanings.items()):
        label, colour = _style(meaning, place, unit)
        if meaning.role == "selected" and any(colour == used for _, used in styles.values()):
            colour = _SPARE[place % len(_SPARE)]
        if meaning.role == "class" and label not in COLOURS:  # the user's own
            colour = _OWN[sum(name not in COLOURS for name, _ in styles.values()) % len(_OWN)]
        if meaning.role == "severity" and value >= CONTEXT:
            label += ", not counted"
        styles[value] = label, colour
    entries = []
    for value, (label, colour) in (styles | _LEFT_OUT).items():
        if (amount := layer.tally.of([value])).pixels:
            share = amount.pixels / (layer.classes.size if value >= CLOUD else layer.judged.pixels)
            entries.append(
                LegendEntry(
                    label=label, colour=colour, pixels=amount.pixels, share=share, area_ha=amount.area_ha, value=value
                )
            )
    return entries


def _style(meaning: Meaning, place: int, unit: Unit) -> tuple[str, str]:
    names, selection = meaning.names, in_unit(meaning.selection, unit)
    match meaning.role:
        case "kind" | "class":
            return names[0], COLOURS.get(names[0], HIGHLIGHT)
        case "transition":
            return f"{names[0]} to {names[1]}", _mixed(COLOURS[names[0]], COLOURS[names[1]])
        case "level":
            assert meaning.span and meaning.index
            change = meaning.index.on == "difference"
            label = f"{'change in ' * change}{quantity_title(meaning.index)} {range_words(*meaning.span)}"
            return names[0] if names else label, _along(_DIVERGING if change else _RAMP, meaning.step)
        case "severity":
            return f"{names[0]} severity burn", _SEVERITIES[names[0]]
        case "sensor":
            assert isinstance(selection, Cover)
            return f"{cover_title(selection.name)} {names[0]}", _SENSORS[place] or _colour(selection)
        case "elsewhere":
            return f"other {phrase(selection)}, not counted", _mixed(_colour(selection), COLOURS["unchanged"], 0.6)
        case "whole":
            return f"{ground(selection)}, for comparison", "#a78bfa"
    return ground(selection), _colour(selection)


def _colour(selection: Selection | None) -> str:
    subject = subject_of(selection)
    if isinstance(subject, Cover):
        return COLOURS.get(subject.name, HIGHLIGHT)
    if isinstance(subject, Change) and subject.cover:
        gained = {"water": "#00e5ff", "burn scar": COLOURS["burn scar"]}.get(subject.cover, HIGHLIGHT)
        return {"lost": "#ff3d00", "kept": COLOURS.get(subject.cover, HIGHLIGHT)}.get(subject.how, gained)
    if isinstance(subject, Index) and subject.on == "difference" and None in (subject.above, subject.below):
        return COLOURS["index rose" if subject.below is None else "index fell"]
    return HIGHLIGHT


def _along(ramp: tuple[str, ...], step: float) -> str:
    place, part = divmod(step * (len(ramp) - 1), 1)
    return _mixed(ramp[int(place)], ramp[min(int(place) + 1, len(ramp) - 1)], part)


def _mixed(was: str, now: str, part: float = 0.7) -> str:
    """By default mostly what it became, tinted by what it was."""
    channels = zip(bytes.fromhex(was[1:]), bytes.fromhex(now[1:]), strict=True)
    return "#" + bytes(round((1 - part) * old + part * new) for old, new in channels).hex()
