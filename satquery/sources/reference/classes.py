"""Which legend a set of bands has, and its classes on any grid. What the file does not prove is asked."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from satquery.errors import Choice, SatQueryError
from satquery.query.covers import CLASS_OF
from satquery.sources.band_set import Band, BandSet
from satquery.sources.grid import Grid
from satquery.sources.reference.covers import NO_CLASS, OTHER_LAND, cover_named
from satquery.sources.reference.given import LEGEND_FORMS
from satquery.sources.reference.legends import FILLS, KNOWN, Codes, fitting, proven, spelled, tells_a_cover
from satquery.sources.reference.own_legend import require_read

_WHOLE_SIDE = 2048  # the values of a larger map are learnt from windows spread over it
_SAMPLES_A_SIDE, _SAMPLE_SIDE = 8, 256
_MOST_CODES = 102  # a percentage, and no data
_CLASS_BANDS = ("label", "label_mode", "map", "class", "classes", "classification", "landcover", "seasonality")
_ONE_BAND = "give one band of class codes, such as ESA WorldCover's Map file or Dynamic World's label band"
_DYNAMIC_WORLD = KNOWN["dynamic-world"]


@dataclass(frozen=True, eq=False)
class Classes:
    band_set: BandSet
    bands: tuple[Band, ...]  # one of codes, or each code's probability in turn
    codes: Codes

    def read(self, grid: Grid) -> np.ndarray:
        """Each pixel's class, by nearest neighbour: 0 off the map, and where a code is not in the legend."""
        values = np.nan_to_num(_values(self.band_set, self.bands, grid), copy=False, nan=np.inf)
        known = np.array([*(code for code, _ in self.codes.covers), np.inf], np.float32)
        places = np.array([*(CLASS_OF.get(cover, 0) for _, cover in self.codes.covers), 0], np.uint8)
        at = np.searchsorted(known, values)
        return places[at] * (known[at] == values)

    def holds(self, codes: Collection[int], grid: Grid) -> np.ndarray:
        """Whether each pixel has one of these codes."""
        return np.isin(_values(self.band_set, self.bands, grid), np.array(list(codes), np.float32))


def classes_of(band_set: BandSet, name: str, given: Sequence[Codes] = (), role: str = "reference map") -> Classes:
    """`given` is from `read_legend`. The band set must be this map's own, since its headers are changed."""
    title = f"The {role} {name}"
    for raster in band_set.rasters:  # stored reductions may be averages, and an average of codes is another code
        raster.header = replace(raster.header, overviews=())
    odds = _probabilities(band_set, name, given)
    bands = _class_band(title, band_set, odds)
    nodata = bands[0].header.nodata if len(bands) == 1 else None
    if nodata is not None:  # it may be a cover's code, which only the legend can tell
        _declare_nodata(bands[0], None)
    held = _held(band_set, bands)
    hidden, held = bool((held == nodata).any()), held[held != nodata]
    values = _as_codes(title, held, max([_MOST_CODES, *(len(each.covers) for each in given)]))
    if given:
        codes = _by_column(title, given, values)
    elif odds:
        codes = _DYNAMIC_WORLD
    elif found := proven(_labels(name, band_set, bands[0]), bands[0].raster.header.palette, values):
        codes = found
    else:
        raise _which_legend(title, values)
    if nodata is not None:
        cover = next((cover for code, cover in codes.covers if code == nodata), NO_CLASS)
        if cover == NO_CLASS:
            _declare_nodata(bands[0], nodata)
        elif hidden and codes.key:
            cause = f"declares {nodata:g} as no data, though that is {cover} in {codes.name}"
            choices = [codes.choice(f"{nodata:g} is {each}", {int(nodata): each}) for each in (cover, NO_CLASS)]
            raise _refusal(title, cause, "say which it is in a legend, or export it with another value", choices)
        elif hidden:  # the user's own legend outranks the header
            values.append(int(nodata))
    require_read(codes, values)
    _require_named(title, codes, values)
    return Classes(band_set, bands, codes)


def _declare_nodata(band: Band, nodata: float | None) -> None:
    header = band.raster.header
    band.raster.header = replace(header, bands=tuple(replace(each, nodata=nodata) for each in header.bands))


def _probabilities(band_set: BandSet, name: str, given: Sequence[Codes]) -> tuple[Band, ...]:
    """Dynamic World's nine, in the order of its codes."""
    named = {cover_named(band.header.description): band for band in band_set.bands}
    if all(cover in named for _, cover in _DYNAMIC_WORLD.covers):
        return tuple(named[cover] for _, cover in _DYNAMIC_WORLD.covers)
    unnamed = len(band_set.bands) == 9 and {*named} == {None} and band_set.header.dtype.kind == "f"
    return band_set.bands if unnamed and (given[0] if given else proven([name], None, [0])) == _DYNAMIC_WORLD else ()


def _class_band(title: str, band_set: BandSet, odds: tuple[Band, ...]) -> tuple[Band, ...]:
    if odds and not any(band.header.description.lower() == "label_mode" for band in band_set.bands):
        return odds  # a label band beside them may be a mean over dates, which is no code
    bands = [band for band in band_set.bands if band.header.colour != "alpha"] or list(band_set.bands)
    alpha = next((band.index for band in band_set.bands if band not in bands), None)
    named = [band for band in bands if band.header.description.strip().lower() in _CLASS_BANDS]
    if len(bands) > 1 and len(named) != 1:
        first, *others = band_set.read(bands[:4], band_set.grid.reduced(256), "nearest")
        if len(bands) != 3 or not all(np.array_equal(first, other, equal_nan=True) for other in others):  # not grey
            raise _refusal(title, f"is not a class map: it has {len(bands)} bands", _ONE_BAND)
    band = (named or bands)[0]
    return (band if alpha is None else replace(band, data_mask=alpha),)


def _values(band_set: BandSet, bands: Sequence[Band], grid: Grid) -> np.ndarray:
    values = band_set.read(bands, grid, "nearest")
    if len(bands) == 1:
        return values[0]
    np.nan_to_num(values, copy=False)
    return np.where(values.max(axis=0) > 0, values.argmax(axis=0), np.nan).astype("float32")


def _held(band_set: BandSet, bands: Sequence[Band]) -> np.ndarray:
    grid = band_set.grid
    windows = [grid]
    if grid.width * grid.height > _WHOLE_SIDE**2:
        tops, lefts = (np.linspace(0, max(side - _SAMPLE_SIDE, 0), _SAMPLES_A_SIDE, dtype=int) for side in grid.shape)
        windows = [grid.window(int(left), int(top), _SAMPLE_SIDE, _SAMPLE_SIDE) for top in tops for left in lefts]
    held = np.unique(np.concatenate([np.unique(_values(band_set, bands, each)) for each in windows]))
    if len(windows) > 1 and np.isfinite(held).sum() < 2:
        held = np.union1d(held, _values(band_set, bands, grid.reduced(_WHOLE_SIDE)))
    return held[np.isfinite(held)]


def _as_codes(title: str, held: np.ndarray, most: int) -> list[int]:
    if not held.size:
        raise _refusal(title, "holds no data", "export it again")
    if (held % 1).any() or held.size > most:
        what = "its values are not whole numbers" if (held % 1).any() else f"it has {held.size:,} different values"
        raise _refusal(title, f"is not a class map: {what}", f"{_ONE_BAND}, and resample it only by nearest neighbour")
    return [int(value) for value in held]


def _labels(name: str, band_set: BandSet, band: Band) -> list[str]:
    """Without the tags that name the program that saved it, since Esri makes those too."""
    tags = {**band_set.header.tags, **band.header.tags}
    told = [text for key, text in tags.items() if not re.search(r"software|pe.string|arcgis", f"{key} {text}", re.I)]
    if {"occurrence", "seasonality"} <= {each.header.description for each in band_set.bands}:
        return [f"JRC {band.header.description}"]
    return [name, *band_set.names, f"{name} {band.header.description}", *told]


def _by_column(title: str, given: Sequence[Codes], values: list[int]) -> Codes:
    """Of a table's columns, the one that has the map's codes."""
    lacking = [len({*each.unnamed(values)} - dict(each.unread).keys() - FILLS) for each in given]
    best = [each for each, count in zip(given, lacking, strict=True) if count == min(lacking)]
    if len({tuple(map(dict(each.covers).get, values)) for each in best}) == 1:
        return replace(best[0], name="your legend") if len(given) > 1 else best[0]
    columns = [each.name.removeprefix("your legend, by ") for each in best]
    choices = [each.choice(f"The codes are in “{column}”") for each, column in zip(best, columns, strict=True)]
    cause = f"has codes that could be in any of the legend's columns {', '.join(columns)}"
    raise _refusal(title, cause, "head the right one “code”", choices)


def _which_legend(title: str, values: list[int]) -> SatQueryError:
    choices = [each.choice(each.name) for each in fitting(values)]
    if len(values) == 2:
        masks = [{wet: "water", dry: OTHER_LAND} for wet, dry in (values[::-1], values)]
        choices = [Choice(label=text, arguments={"reference_legend": text}) for text in map(spelled, masks)] + choices
    fits = f" (they would fit {', '.join(each.key for each in fitting(values))})" if fitting(values) else ""
    cause = f"has the codes {_list_codes(values)}, and nothing says for certain what they mean{fits}"
    return _refusal(title, cause, f"give its legend: {LEGEND_FORMS}", choices)


def _require_named(title: str, codes: Codes, values: list[int]) -> None:
    """Ground without a class is left out of every figure, so only a border may go unnamed."""
    if codes.key == "jrc-occurrence" and {*codes.unnamed(values)} & {*range(101)}:
        splits = {least: {n: "water" if n >= least else OTHER_LAND for n in range(101)} for least in (50, 75, 90)}
        choices = [codes.choice(f"Water at least {least}% of the time", split) for least, split in splits.items()]
        fix = "say how often counts as water, in a legend such as “0-74=land, 75-100=water”"
        raise _refusal(title, "gives the share of the time that each place is water", fix, choices)
    others = [each.choice(each.name) for each in fitting(values) if not each.key.startswith("jrc")]
    if not tells_a_cover(codes, values):
        cause = f"has the codes {_list_codes(values)}, and none is a cover in {codes.name}"
        raise _refusal(title, cause, "mend the legend", others)
    # Beside "1=water" alone, 0 is as likely to be the land as a border.
    border = FILLS if len({cover for _, cover in codes.covers} - {NO_CLASS}) > 1 else frozenset()
    if unnamed := [value for value in codes.unnamed(values) if value not in border]:
        said = _list_codes(unnamed)
        choices = [codes.choice(f"{said}: {each}", dict.fromkeys(unnamed, each)) for each in (OTHER_LAND, NO_CLASS)]
        fix = "give a legend that names them, if only as other land or no data"
        raise _refusal(title, f"has codes that are not in {codes.name} ({said})", fix, choices + others)


def _list_codes(values: list[int]) -> str:
    return ", ".join(map(str, values[:12])) + (f" and {len(values) - 12} more" if len(values) > 12 else "")


def _refusal(title: str, cause: str, fix: str, choices: Sequence[Choice] = ()) -> SatQueryError:
    return SatQueryError("invalid_option", f"{title} {cause}; {fix}.", choices)
