"""From a tree of selections to a mask: set operations on the cached maps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_
from typing import Literal

import numpy as np

from satquery.analysis import codes
from satquery.analysis.class_maps import ClassMap, ClassMaps, signed_covers
from satquery.analysis.codes import CLOUD
from satquery.analysis.coverage import At, Coverage
from satquery.analysis.distance import within
from satquery.analysis.features import Pieces, pieces_of, polygon_coverage
from satquery.analysis.finding import ReferenceUse
from satquery.analysis.ground import Ground
from satquery.analysis.job import Job
from satquery.analysis.maps import Map, any_change, data_map, mask_map, new_burn
from satquery.analysis.patches import PatchIndex
from satquery.analysis.places import part_mask
from satquery.analysis.quantities import QuantityMap, quantity_map
from satquery.analysis.teaching.covers import FIRST_OWN, NO_METHOD
from satquery.analysis.teaching.marks import TrainingMarks
from satquery.dispatch.needs import MEASURED_COVERS, RADAR_COVERS
from satquery.dispatch.reference import is_steady
from satquery.errors import Cannot
from satquery.methods.classifier import RADAR_LAND
from satquery.methods.windows import by_strip, filled, looked_up, paint
from satquery.query import model
from satquery.query.covers import CLASSES_OF
from satquery.query.model import (
    AllOf,
    AnyOf,
    Change,
    Cover,
    CoverName,
    Features,
    How,
    Index,
    InLayer,
    Near,
    Not,
    OverDates,
    Part,
    Point,
    Quantity,
    Query,
    Selection,
    Thing,
    Zone,
)
from satquery.query.tree import all_of, conditions, cover_in
from satquery.remarks import Proviso
from satquery.sources.grid import Grid
from satquery.sources.user_layers import RasterLayer, VectorLayer

_VALUES = np.arange(256)
_MOST_PADDING = 2000  # pixels around the image in which features are looked for
_DEFINED = ("forest", "cropland")  # their caveats say what the method takes for them, which marks overrule
_WATER_COVERS = ("water", "land", "snow")
_MARKED = (_VALUES > 0) & (_VALUES < codes.FAINT)


@dataclass
class Basis:
    """What the figures rest on."""

    methods: dict[str, None] = field(default_factory=dict)  # ordered sets
    warnings: dict[str, None] = field(default_factory=dict)
    opinion: bool = False
    layers: dict[str, tuple[float, bool]] = field(default_factory=dict)  # as in a Finding
    reference: ReferenceUse = field(default_factory=ReferenceUse)
    learned_on: set[str | None] = field(default_factory=set)  # the images whose covers the network told

    def add(self, method: str, warnings: Iterable[str], opinion: bool) -> None:
        self.methods[method] = None
        self.warnings |= dict.fromkeys(warnings)
        self.opinion |= opinion


# A pixel's state is 2 if it had a cover on the earlier date, plus 1 if it has it on the later.
STATES: dict[How, tuple[int, ...]] = {"gained": (1,), "lost": (2,), "kept": (3,), "any": (1, 2)}


class Selector:
    """Ground is judged only where every map that the query uses could see it.

    So `prepare` comes first, for all of the query's selections. It keeps each one's mask as bits, and lets the maps go.
    """

    def __init__(self, job: Job, query: Query) -> None:
        self.job, self.basis, self._query, marks = job, Basis(), query, TrainingMarks(job)
        self.class_maps, self._green_maps = (ClassMaps(job, query, marks, land_use=each) for each in (True, False))
        self._clouds: tuple[Cover, ...] = ()  # those that are asked for, not negated
        self._hidden: np.ndarray | None = None  # as bits: the cloud that is counted
        self.left_out = np.zeros(job.grid.shape, np.uint8)  # 0, CLOUD or NO_DATA
        self._bits: dict[Selection, np.ndarray] = {}
        self.taught: tuple[Selection, np.ndarray] | None = None  # the ground that marks have refitted, and its bits
        self._definitions: dict[str, CoverName] = {}  # caveats, each with the cover that it defines

    def warnings(self) -> list[str]:
        """Without the definitions that yes and no marks have overruled."""
        refitted = set(filter(None, map(cover_in, model.walk(self.taught[0] if self.taught else None))))
        return [each for each in self.basis.warnings if self._definitions.get(each) not in refitted]

    def prepare(self, selections: Sequence[Selection | None]) -> None:
        named = [each for selection in selections for each in signed_covers(selection)]
        self._clouds = tuple(cover for cover, way in named if cover.name == "cloud" and way > 0)
        nodes = [each for selection in selections for each in model.walk(selection)]
        for each in nodes:
            if isinstance(each, Zone):
                self._zone_names(each)
        # The pass that settles the earlier date classifies the later one too.
        for each in sorted(
            nodes, key=lambda each: isinstance(each, Cover) and self.job.view(each.on) != self.job.stack.views[0]
        ):
            if isinstance(each, Cover | Change | Index | Thing | OverDates) and each not in self._bits:
                self._bits[each] = np.packbits(self._leaf(each), axis=1)

    def finish(self, on: str | None, *, counts_cloud: bool) -> None:
        """With `counts_cloud`, cloud that the query asks for is judged ground, though what lies under it is not."""
        if not self.basis.methods:
            self._use(data_map(self.job, on))
        if counts_cloud and self._clouds:
            cloud = self._select(AnyOf(of=self._clouds)) & (self.left_out == CLOUD)
            self.left_out[cloud] = 0
            self._hidden = np.packbits(cloud, axis=1)
        if self.left_out.all():
            cause = "under cloud or its shadow" if (self.left_out == CLOUD).any() else "without data"
            raise Cannot(f"All of the ground is {cause}. Supply a clearer image, or a radar one.")

    def mask(self, selection: Selection | None) -> np.ndarray:
        """A new array, false wherever the ground is not judged."""
        mask = np.ones(self.job.grid.shape, bool) if selection is None else self._select(selection)
        return np.greater(mask, self.left_out, out=mask)

    def coverage(self, selection: Selection | None) -> Coverage:
        """`mask`, with the share of each pixel on a zone's edge."""
        return self.extent(selection).judged(self.left_out)

    def extent(self, selection: Selection | None, negated: bool = False) -> Coverage:
        """Judged or not. A distance or a patch takes whole pixels."""
        if selection is None:
            return Coverage(np.ones(self.job.grid.shape, bool))
        match selection if _has_edges(selection) else None:
            case InLayer() as wanted if (layer := self._note_layer(wanted.name)).kind == "polygons":
                assert isinstance(layer, VectorLayer)
                return polygon_coverage(layer, wanted, self.job.grid)
            case Zone() as zone:
                return self.job.zones.coverage(self._zone_names(zone))
            case Not(of=inner):
                return ~self.extent(inner, not negated)
            case AllOf():
                return reduce(and_, (self.extent(each, negated) for each in _zones_apart(selection)))
            case AnyOf(of=inner):
                names = [name for each in inner if isinstance(each, Zone) for name in self._zone_names(each)]
                others = (self.extent(each, negated) for each in inner if not isinstance(each, Zone))
                return reduce(or_, others, self.job.zones.coverage(dict.fromkeys(names)))
        return Coverage(self._select(selection, negated))

    def classes(self, on: str | None, covers: Iterable[CoverName] = ()) -> ClassMap:
        """A date's classes, which must be able to tell these covers."""
        covers = list(covers)
        found = self.map_of(on, *covers)
        card = found.classifier.card
        overruled = set(_DEFINED).intersection(found.taught.covers if found.taught else ())
        caveats = {cover: why for cover, why in card.caveats.items() if cover not in overruled}
        self._definitions |= {why: cover for cover, why in caveats.items() if cover in _DEFINED}
        for cover in covers:
            if cover in card.lacks:
                raise card.lacks[cover]
            own = [caveats[cover]] if cover in caveats else []
            method = card.methods.get(cover, card.method)
            self.basis.add(method, [*own, *card.warnings], cover in card.guessed)
        if not covers:
            self.basis.add(card.method, [*caveats.values(), *card.warnings], bool(card.guessed))
        if card.kind == "learned" and not (covers and set(covers) <= set(MEASURED_COVERS)):
            self.basis.learned_on.add(on)
        if self.job.means_reference(on):
            self._note_reference("read")
        elif set(covers or card.from_reference) & set(card.from_reference):
            self._note_reference("settled")
        self._leave_out(lambda rows: found.values[rows] * (found.values[rows] >= CLOUD))
        if set(covers) - set(RADAR_COVERS):  # radar cannot say what grows under the cloud
            self._leave_out(lambda rows: (found.values[rows] == RADAR_LAND) * np.uint8(CLOUD))
        return found

    def dates(self, covers: Iterable[CoverName] = ()) -> list[ClassMap]:
        """The earlier date's classes, and the later's."""
        covers = list(covers)
        return [self.classes(on, covers) for on in ("earlier", "later")]

    def states(self, cover: CoverName) -> Callable[[At], np.ndarray]:
        """For some rows, each pixel's place in STATES."""
        was, now = (self.map_of(on, cover).values for on in ("earlier", "later"))
        return lambda rows: _is_cover(was[rows], cover) * np.uint8(2) + _is_cover(now[rows], cover)

    def map_of(self, on: str | None, cover: str | None = None) -> ClassMap:
        """The cheapest that tells the cover. Vegetation is what is green now, not the sum of forest and the like."""
        if cover in _WATER_COVERS:
            return self.class_maps.water_on(on)
        return (self._green_maps if cover == "vegetation" and self.class_maps.learned else self.class_maps).on(on)

    def thing(self, thing: Thing) -> Map:
        """A class of the user's own, or a model's opinion, or else what marks that say yes will find."""
        marks = self.class_maps.marks
        if own := marks.own_class(thing):
            return _own_class(self.class_maps.on(thing.on), own)
        try:
            return mask_map(self.job, thing.words, thing.on, thing=True)
        except Cannot as missing:
            if not (thing == marks.ground and any(mark.label for mark in marks.verdicts)):
                raise
            return _own_class(self.class_maps.blank(self.job.view(thing.on), missing), thing.words)

    def quantity(self, quantity: Quantity) -> QuantityMap:
        found = quantity_map(self.job, quantity)
        self.basis.add(found.method, found.warnings, False)
        if quantity.layer and quantity.layer not in self.job.computed:
            self._note_layer(quantity.layer)

        def unseen(rows: slice) -> np.ndarray:
            values = found.values[rows]
            return (values <= codes.INDEX_CLOUD) * np.uint8(CLOUD) + (values == codes.INDEX_NO_DATA)

        self._leave_out(unseen)
        return found

    def pieces(self, wanted: Features, where: Selection | None, ground: Coverage) -> Pieces:
        """Those of the features that lie in `where`, whose coverage is `ground`."""
        every = self._pieces(wanted, self.job.grid)
        if where is None or not _has_edges(where):
            return every[every.on(ground.mask)]
        return every[self._holds(where, every) & every.on(self.mask(None))]

    def _holds(self, selection: Selection, pieces: Pieces, negated: bool = False) -> np.ndarray:
        """A zone holds a feature by its outline, not by its pixels."""
        match selection if _has_edges(selection) else None:
            case Zone() as zone:
                held = np.zeros(len(pieces.x), bool)
                for name in self._zone_names(zone):
                    held[pieces.inside(self.job.zones.shape(name))] = True
                return held
            case Not(of=inner):
                return ~self._holds(inner, pieces, not negated)
            case AllOf():
                return reduce(and_, (self._holds(each, pieces, negated) for each in _zones_apart(selection)))
            case AnyOf(of=inner):
                return reduce(or_, (self._holds(each, pieces, negated) for each in inner))
        mask = self._select(selection, negated)
        return ~pieces.on(~mask) if negated else pieces.on(np.greater(mask, self.left_out, out=mask))

    def _pieces(self, wanted: Features, grid: Grid) -> Pieces:
        job, layer = self.job, self._note_layer(wanted.name)
        assert isinstance(layer, VectorLayer)
        key = "pieces", layer, wanted.field, wanted.equals, grid
        return job.cache.get([job.stack.scenes[job.stack.base]], key, lambda: pieces_of(layer, wanted, grid))

    def _near_features(self, wanted: InLayer, metres: float) -> np.ndarray:
        """A road just outside the image is near the ground inside it."""
        grid = self.job.grid
        more = min(int(metres / (grid.pixel_size_m() or 1) * 1.5) + 1, _MOST_PADDING)
        wide = grid.padded(more)
        return within(self._pieces(wanted, wide).painted(wide.shape), metres, wide)[more:-more, more:-more].copy()

    def _note_layer(self, name: str) -> VectorLayer | RasterLayer:
        layer = self.job.inputs.layer(name)
        self.basis.layers[layer.name] = layer.covered(self.job.grid), isinstance(layer, VectorLayer)
        self.basis.warnings |= dict.fromkeys(layer.warnings)
        return layer

    def _select(self, selection: Selection, negated: bool = False) -> np.ndarray:
        job = self.job
        if self.taught and set(conditions(self.taught[0])) <= set(conditions(selection)):
            mask = np.unpackbits(self.taught[1], axis=1, count=job.grid.width).view(bool)
            for each in set(conditions(selection)) - set(conditions(self.taught[0])):
                mask &= self._select(each, negated)
            return mask
        match selection:
            case Part(name=name):
                return part_mask(name, job.grid)
            case Zone():
                return job.zones.coverage(self._zone_names(selection)).mask
            case Not(of=inner):
                mask = self._select(inner, not negated)
                return np.logical_not(mask, out=mask)
            case AllOf(of=inner) | AnyOf(of=inner):
                join = np.logical_and if isinstance(selection, AllOf) else np.logical_or
                mask = self._select(inner[0], negated)
                for each in inner[1:]:
                    join(mask, self._select(each, negated), out=mask)
                return mask
            case Point(longitude=longitude, latitude=latitude):
                mask = np.zeros(job.grid.shape, bool)
                mask[job.grid.pixel_at(longitude, latitude)] = True
                return mask
            case InLayer():
                return self._pieces(selection, job.grid).painted(job.grid.shape)
            case Near(to=InLayer() as wanted, metres=metres):
                return self._near_features(wanted, metres)
            case Near(to=inner, metres=metres):
                return within(self.mask(inner), metres, job.grid)
            case model.Patches(of=inner):
                return chosen_patches(self.mask(inner), selection, job.stack.ground.with_gaps(self.left_out))
        bits = self._bits[selection]
        if self._hidden is not None and not (isinstance(selection, Cover) and selection.name == "cloud"):
            # Ground under cloud is neither water nor not water.
            bits = bits | self._hidden if negated else bits & ~self._hidden
        return np.unpackbits(bits, axis=1, count=job.grid.width).view(bool)

    def _zone_names(self, zone: Zone) -> list[str]:
        zones = self.job.zones
        if zone.name is None:
            return list(zones.names())
        name = zones.find(zone.name)
        if (cut := zones.cut(name)) is None:
            raise Cannot(f"The zone “{name}” holds no pixel of the image.", "Supply a sharper image that covers it.")
        if (inside := cut[1].pixels / zones.whole_pixels(name)) < 0.9:
            self.basis.warnings[Proviso(f"Only {inside:.0%} of the zone “{name}” lies within the image.")] = None
        return [name]

    def _leaf(self, leaf: Cover | Change | Index | Thing | OverDates) -> np.ndarray:
        job = self.job
        match leaf:
            case OverDates():
                return looked_up(_MARKED, self._use(job.computed[leaf]))
            case Thing(words=words, on="reference"):
                return self._legend_class(words)
            case Thing():
                return looked_up(_MARKED, self._use(self.thing(leaf)))
            case Cover(name="cloud" | "burn scar" as name, on=on):
                return looked_up(_MARKED, self._use(mask_map(job, name, on)))
            case Cover(name=name, on=on) if self.is_left_to_reference(leaf):
                self._note_reference("for radar")
                mask = self._leaf(Cover(name=name, on="reference"))
                return np.logical_and(mask, self._leaf(Cover(name="land", on=on)), out=mask)
            case Cover(name=name, on=on):
                values = self.classes(on, [name]).values
                return filled(values.shape, np.bool_, lambda rows: _is_cover(values[rows], name))
            case Index(above=above, below=below):
                return self.quantity(leaf.quantity).between(above, below)
            case Change(cover=None, how=how):
                return looked_up(_VALUES == 0 if how == "kept" else _MARKED, self._use(any_change(job, job.stack)))
            case Change(cover="burn scar", how="gained" | "any"):
                return looked_up(_MARKED, self._use(new_burn(job)))
            case Change(cover="cloud" | "burn scar" as name, how=how):
                was, now = (self._leaf(Cover(name=name, on=on)) for on in ("earlier", "later"))
                return {"lost": np.greater, "gained": np.less, "kept": np.logical_and, "any": np.not_equal}[how](
                    was, now
                )
        assert isinstance(leaf, Change) and leaf.cover
        self.dates([leaf.cover])
        wanted, states = STATES[leaf.how], self.states(leaf.cover)
        return filled(job.grid.shape, np.bool_, lambda rows: _among(states(rows), wanted))

    def _legend_class(self, name: str) -> np.ndarray:
        job, reference = self.job, self.job.inputs.reference
        assert reference
        self.classes("reference")  # names the method, and leaves out the ground that the map lacks
        own = reference.codes_of(name)

        def bits() -> np.ndarray:
            (held,) = paint(job.grid, lambda window: [reference.classes.holds(own, window)], 1, np.uint8, job.progress)
            return np.packbits(held, axis=1)

        kept = job.cache.get([job.stack.scenes[0]], ("legend class", reference, own, job.grid), bits)
        return np.unpackbits(kept, axis=1, count=job.grid.width).view(bool)

    def is_left_to_reference(self, cover: Cover) -> bool:
        """A cover that radar cannot tell."""
        if self.job.inputs.reference is None or not is_steady(self._query, cover.on):
            return False
        card = self.class_maps.on(cover.on).classifier.card
        return card.kind == "radar" and cover.name in card.lacks

    def _note_reference(self, role: Literal["read", "for radar", "settled"]) -> None:
        use = self.basis.reference
        if not use.roles:
            mapped = self.class_maps.on("reference").values
            use.covered = sum(by_strip(mapped.shape, lambda rows: np.count_nonzero(mapped[rows] < CLOUD))) / mapped.size
        if not use.covered and role != "settled":
            raise Cannot("The reference map has no known class on the image's ground. Supply one that covers it.")
        use.roles.add(role)

    def _use(self, found: Map) -> np.ndarray:
        self.basis.add(found.method, found.warnings, found.opinion)
        self._leave_out(lambda rows: found.values[rows] * (found.values[rows] >= CLOUD))
        return found.values

    def _leave_out(self, unseen: Callable[[slice], np.ndarray]) -> None:
        left_out = self.left_out
        by_strip(left_out.shape, lambda rows: np.maximum(left_out[rows], unseen(rows), out=left_out[rows]))


def chosen_patches(mask: np.ndarray, wanted: model.Patches, ground: Ground) -> np.ndarray:
    patches = PatchIndex(mask, ground)
    fits = np.ones(patches.count, bool)
    if wanted.over_ha is not None or wanted.under_ha is not None:
        assert patches.hectares is not None
        fits = (patches.hectares > (wanted.over_ha or 0)) & (
            patches.hectares < (np.inf if wanted.under_ha is None else wanted.under_ha)
        )
    ranked = np.flatnonzero(fits)[:: 1 if wanted.order == "largest" else -1]
    fits[:] = False
    fits[ranked[wanted.skip :][: wanted.take]] = True
    return patches.painted(fits)


def _is_cover(classes: np.ndarray, cover: str) -> np.ndarray:
    return _among(classes, CLASSES_OF[cover])


def _among(values: np.ndarray, wanted: Sequence[int]) -> np.ndarray:
    """A comparison of bytes takes a twentieth of the time of a look-up in a table."""
    return reduce(or_, (values == each for each in wanted))


def _has_edges(selection: Selection) -> bool:
    return isinstance(selection, Zone | InLayer) or (
        isinstance(selection, AllOf | AnyOf | Not) and any(map(_has_edges, model.children(selection)))
    )


def _zones_apart(selection: Selection) -> list[Selection]:
    """Its conditions, with all that hold no zone as one."""
    whole = all_of(each for each in conditions(selection) if not _has_edges(each))
    return [*filter(_has_edges, conditions(selection)), *filter(None, [whole])]


def _own_class(found: ClassMap, name: str) -> Map:
    table = np.where(_VALUES >= CLOUD, _VALUES, 0).astype(np.uint8)
    if name in found.own:
        table[FIRST_OWN + found.own.index(name)] = 1
    elif found.taught:
        raise Cannot(f"Every mark of “{name}” is under cloud or has no data.", "Mark it where it can be seen.")
    return Map(looked_up(table, found.values if found.with_own is None else found.with_own), NO_METHOD)
