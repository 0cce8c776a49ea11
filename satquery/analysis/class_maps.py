"""Each date's map of classes: classified, settled with the other date, and corrected by the marks."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Literal

import numpy as np

from satquery.analysis.cache import Kept
from satquery.analysis.codes import CLOUD, NO_DATA, mark_unjudged
from satquery.analysis.job import Job
from satquery.analysis.maps import any_change
from satquery.analysis.settling import Compared, any_class, land_use_changed, settle, since_reference, water_alone
from satquery.analysis.sieve import sieve_classes
from satquery.analysis.stack import Stack
from satquery.analysis.teaching.covers import FIRST_OWN, Blank
from satquery.analysis.teaching.dates import unchanged
from satquery.analysis.teaching.marks import Taught, TrainingMarks
from satquery.analysis.teaching.own_classes import teach_classes
from satquery.dispatch import needs
from satquery.errors import Cannot
from satquery.methods import choice
from satquery.methods.alignment import View
from satquery.methods.classifier import BARE, BUILT, OTHER, WATER, Card, Classifier, Prediction, changed_clearly
from satquery.methods.fusion import Fusion, seen_by
from satquery.methods.learned_covers import LAND_USES, LearnedCovers
from satquery.methods.reference import DividedByReference, ReferenceMap
from satquery.methods.vision.opinions import Roofs
from satquery.methods.windows import by_strip, filled, paint
from satquery.query.covers import CLASS_NAMES, CLASS_OF, CLASSES_OF
from satquery.query.model import Cover, Not, Query, Selection, children
from satquery.query.tasks import compares_dates
from satquery.query.tree import cover_in, images_named
from satquery.schemas import Mark
from satquery.sources.grid import Grid
from satquery.sources.reference.covers import cover_holding
from satquery.sources.reference.opening import Reference

_CLEAR_STEP = 1.0  # a pixel that only wavers about a threshold has not changed
_LAND = tuple(CLASS_OF[name] for name in (*LAND_USES, "other vegetation"))
_SAY_GREEN = (*needs.MEASURED_COVERS, "forest", "bare ground")  # or say that it is not
_VALUES = np.arange(256, dtype=np.uint8)
# Water comes first and by itself, so it has one edge whatever else is asked. Each later layer divides the dry land.
_Layer = Literal["water", "classes", "land use", "roofs"]


@dataclass(frozen=True)
class ClassMap:
    values: np.ndarray
    classifier: Classifier
    seen_by: np.ndarray | None = None  # of two sensors together; see fusion.SEEN_BY
    doubtful: np.ndarray | None = None  # as bits: where it took the other date's class
    own: tuple[str, ...] = ()  # this and the next three are as in TaughtClasses
    with_own: np.ndarray | None = None
    listed: np.ndarray | None = None
    divided: tuple[str, ...] = ()
    taught: Taught | None = None

    @property
    def every(self) -> np.ndarray:
        """The values that `names` explains."""
        return self.values if self.listed is None else self.listed

    @property
    def names(self) -> dict[int, str]:
        covers = {value: f"other {name}" if name in self.divided else name for value, name in CLASS_NAMES.items()}
        return covers | dict(enumerate(self.own, FIRST_OWN))


class _OnStack(Classifier):
    """A scene's classifier, for windows of the stack's grid."""

    def __init__(self, classifier: Classifier, view: View) -> None:
        self.card, self._classifier, self._view = classifier.card, classifier, view

    def predict(self, window: Grid) -> Prediction:
        return self._classifier.predict(self._view.own(window))

    def predict_water(self, window: Grid) -> Prediction:
        return self._classifier.predict_water(self._view.own(window))


class ClassMaps:
    """Without `land_use` they are the rules' maps, which say what is green now."""

    def __init__(self, job: Job, query: Query, marks: TrainingMarks, *, land_use: bool = True) -> None:
        self._job, self.marks = job, marks
        # Marks of one cover can take ground from any other, so a taught map is one map for every question.
        wanted = land_use and (needs.reads_land_use(query) or bool(marks.covers))
        self.learned = wanted and needs.uses_network(job.stack.scenes, job.inputs.settings)
        # Where the network can run, cropland may be bare, so a mark of it does not say that the ground is green.
        self._green_only = not land_use and needs.uses_network(job.stack.scenes, job.inputs.settings)
        seen = [each for each in query.selections() if getattr(each, "on", None) != "reference"]
        covers = {name for each in seen if (name := cover_in(each))}
        self._roofs = bool(covers & {"built-up", "bare ground"}) or query.reducer.reads in ("classes", "transitions")
        self._compares = compares_dates(query)
        self._beside_reference = job.against_reference or "reference" in images_named(query)
        # The sensitivity setting marks more or less of the first cover that is named, and the other way if negated.
        named = (each for side in (query.where, query.of) for each in signed_covers(side))
        biases = [(each.name, -job.threshold * way) for each, way in named if each.name in CLASSES_OF and each in seen]
        self._bias = biases[0] if biases and job.threshold and not self._compares else None

    @property
    def key(self) -> Hashable:
        """All that the maps depend on, besides the images."""
        return self._settings, self._roofs, self.learned, self._job.threshold, self._beside_reference, self.marks.covers

    @property
    def _settings(self) -> Hashable:
        inputs = self._job.inputs
        return self._bias, self._job.min_region_px, inputs.reference, inputs.settings.classifier

    def on(self, on: str | None) -> ClassMap:
        job, stack = self._job, self._job.stack
        if job.means_reference(on):
            key = "reference", job.inputs.reference, stack.grid
            return job.cache.get([stack.scenes[0]], key, self._reference_map)
        if isinstance(finished := (view := job.view(on)).scene.class_map, Reference):
            return stack.kept([view], "class map", lambda: _as_it_is(finished, stack.paint))
        views, found = self._untaught(on)
        found = self._taught(views, found) if self._named(views) else self._following(views, found)
        if self._is_earlier_of_taught(views):  # teaching came after the two dates were settled, and may leave specks
            with suppress(Cannot):  # if the later image has no classes, there is nothing to settle
                found = self._giving_way(views, found, self.on("later"), any_class, found.doubtful)
        if self._beside_reference and job.inputs.reference:
            return self._giving_way(views, found, self.on("reference"), since_reference)
        if job.fusing and self._compares and [view.scene for view in views] == [job.radar]:
            return self._giving_way(views, found, self.on("optical"), water_alone)
        return found

    def water_on(self, on: str | None) -> ClassMap:
        """The water, snow and dry land of `on`'s map. The land is divided only if its covers could move the water."""
        job = self._job
        if job.fusing or job.inputs.reference or self.marks.covers or job.view(on).scene.class_map is not None:
            return self.on(on)
        return self._layer(job.view(on), "water")

    def confidence(self, on: str | None) -> np.ndarray:
        """The network's probability for its likeliest cover, in percent. NO_DATA where it had not the last word."""
        views, untaught = self._untaught(on)
        view, stack, shown = next(each for each in views if not self._is_radar(each)), self._job.stack, self.on(on)
        network, told = self._network(view), np.isin(_VALUES, _LAND)

        def percent(window: Grid) -> np.ndarray:
            seen = network.predict(window)
            best = np.nan_to_num(reduce(np.maximum, seen.probabilities().values()))
            return np.where(_classes(seen) < CLOUD, np.rint(100 * best), NO_DATA)

        def own(rows: slice) -> np.ndarray:
            values = shown.values[rows]
            return np.where(told.take(values) & (values == untaught.values[rows]), sure[rows], NO_DATA)

        sure = self._kept(stack, [view], ("confidence", self._job.fusing), lambda: stack.paint(percent))
        return filled(sure.shape, np.uint8, own)

    def _is_earlier_of_taught(self, views: list[View]) -> bool:
        job = self._job
        return bool(job.paired and job.dates and views == job.stack.views[:1] and self._named(job.stack.views))

    def _named(self, views: list[View]) -> dict[Mark, str]:
        named = self.marks.covers_on(views)
        return {mark: name for mark, name in named.items() if not self._green_only or cover_holding(name) in _SAY_GREEN}

    def _untaught(self, on: str | None) -> tuple[list[View], ClassMap]:
        job = self._job
        if job.fusing and (on is None or (job.against_reference and on == "later")):
            return job.stack.views, self._of_both_sensors()
        return [job.view(on)], self._of_image(job.view(on))

    def blank(self, view: View, why: Cannot) -> ClassMap:
        """For an image that no method can classify, and marks can."""
        needs.require_imagery(view.scene)
        classifier, stack = Blank(view, self.marks.covers_on([view]).values(), why), self._job.stack
        return ClassMap(
            stack.kept([view], "blank", lambda: stack.paint(lambda w: _classes(classifier.predict(w)))), classifier
        )

    def _kept(self, stack: Stack, views: Sequence[View], key: Hashable, make: Callable[[], Kept]) -> Kept:
        return stack.kept(views, (key, self._settings), make)

    def _reference_map(self) -> ClassMap:
        job, reference = self._job, self._job.inputs.reference
        assert reference
        return _as_it_is(reference, lambda read: paint(job.grid, lambda w: [read(w)], 1, np.uint8, job.progress)[0])

    def _of_image(self, view: View) -> ClassMap:
        try:
            found = self._layer(view, "classes")
        except Cannot as missing:
            if not self.marks.covers_on([view]):
                raise
            return self.blank(view, missing)
        job = self._job
        if self.learned and not self._is_radar(view):
            found = _divided(found, _LAND, self._layer(view, "land use"))
        elif self._roofs and choice.shows_roofs(view.scene, job.vision):
            return _divided(found, (BUILT, BARE), self._layer(view, "roofs"))
        return found

    def _layer(self, view: View, name: _Layer) -> ClassMap:
        """The later date is as it is classified, and the earlier gives way to it."""
        dates, stack, key = self._job.dates, self._job.stack, (name, self._is_radar(view))
        if dates and view.scene is dates.scenes[0] and dates.scenes[0] is not dates.scenes[1]:
            with suppress(Cannot):  # if the later image has no such classes, there is nothing to settle
                both = key, self._job.threshold
                return self._kept(dates, dates.views, both, lambda: self._settled(dates, name))

        def make() -> ClassMap:
            classifier, water = self._source(view, name)
            classes = stack.paint(lambda window: _classes(self._predict(classifier, name, window)))
            return _with_water(ClassMap(self._sieved(classes, water), classifier), water)

        return self._kept(stack, [view], key, make)

    def _source(self, view: View, name: _Layer) -> tuple[Classifier, ClassMap | None]:
        """A layer's classifier, and the map of water whose dry land it divides."""
        if name == "classes":
            water = self._layer(view, "water")
            return water.classifier, water
        if name == "roofs":
            return _OnStack(Roofs(view.scene, self._job.vision, self._job.progress), view), None
        return self._classifier(view) if name == "water" else self._network(view), None

    def _predict(self, classifier: Classifier, name: _Layer, window: Grid) -> Prediction:
        seen = self._biased(classifier.predict_water(window) if name == "water" else classifier.predict(window))
        return seen.dry() if name == "classes" else seen

    def _sieved(self, classes: np.ndarray, water: ClassMap | None) -> np.ndarray:
        """Water and snow are set aside as if they were not judged, so that no step moves their edge."""
        if water:
            wet = water.values
            by_strip(wet.shape, lambda rows: np.copyto(classes[rows], CLOUD, where=wet[rows] != OTHER))
        return sieve_classes(classes, self._job.min_region_px)

    def _settled(self, dates: Stack, name: _Layer) -> ClassMap:
        """One pass gives both dates' classes, and where their difference is clear."""
        job, least = self._job, self._job.min_region_px
        classifiers, waters = zip(*(self._source(view, name) for view in dates.views), strict=True)
        # Two methods' logits share no scale, so only their verdicts are compared.
        step = _CLEAR_STEP + job.threshold / 2 if len({each.card.kind for each in classifiers}) == 1 else 0

        def classify(window: Grid) -> list[np.ndarray]:
            seen = [self._predict(each, name, window) for each in classifiers]
            was, now = (each.classes() for each in seen)
            clear = changed_clearly(seen, was, now, step)
            return [mark_unjudged(was, seen[0]), mark_unjudged(now, seen[1]), clear]

        was, now, clear = dates.planes(classify, 3)
        was = self._sieved(was, waters[0])
        now = self._sieved(now, waters[1])
        # Counts drift with the light and the haze, so a pixel must also have changed by a test that ignores both.
        if classifiers[0].card.kind == "learned":
            clear &= land_use_changed(job, dates, was, now)
        elif all(map(needs.is_multispectral, dates.scenes)) and not all(map(needs.is_reflectance, dates.scenes)):
            clear &= any_change(job, dates).values > 0
        if waters[0] and waters[0].doubtful is not None:  # ground that only looked wet is what it is later
            clear &= np.unpackbits(~waters[0].doubtful, axis=1, count=clear.shape[1])
        values = settle(was, now, any_class, least, clear)
        del clear
        values = sieve_classes(values, least)
        if classifiers[0].card.kind == "learned":  # what it makes of later water, snow or cloud says nothing of before
            np.copyto(values, was, where=self._layer(dates.views[1], "water").values != OTHER)
        later = _with_water(ClassMap(now, classifiers[1]), waters[1])
        self._kept(dates, dates.views[1:], (name, self._is_radar(dates.views[1])), lambda: later)
        return _with_water(ClassMap(values, classifiers[0], doubtful=np.packbits(values != was, axis=1)), waters[0])

    def _giving_way(
        self,
        views: Sequence[View],
        own: ClassMap,
        held: ClassMap,
        compared: Compared,
        doubtful: np.ndarray | None = None,
    ) -> ClassMap:
        """Without the specks of difference, as along a bank that the two place a pixel apart."""
        job = self._job

        def make() -> ClassMap:
            values = settle(own.values, held.values, compared, job.min_region_px)
            moved = np.packbits(values != own.values, axis=1)
            return replace(own, values=values, doubtful=moved if doubtful is None else moved | doubtful)

        return job.stack.kept(job.stack.views, (compared, tuple(views), self.key), make)

    def _taught(self, views: list[View], found: ClassMap) -> ClassMap:
        job, card, named = self._job, found.classifier.card, self._named(views)
        key = card.method, tuple(card.methods.items()), job.inputs.reference
        if self._beside_reference:
            # "Cropland" on flooded cropland is true, and must not be taken to say that there is no flood.
            dry = [mark for mark, name in named.items() if cover_holding(name) not in (None, "water", "land")]
            drowned = {mark for mark in dry if found.values[mark.row, mark.column] == WATER}
            self.marks.teaching.aside |= dict.fromkeys(drowned, "under water")
            named = {mark: name for mark, name in named.items() if mark not in drowned}

        def make() -> ClassMap:
            return replace(found, **vars(teach_classes(job, views, found.values, found.classifier, named, key)))

        dates = job.dates and (*job.dates.scenes, job.threshold)  # which the untaught map was settled by
        taught = self._kept(job.stack, views, ("taught", key, dates, tuple(named.items())), make)
        assert taught.taught
        self.marks.teaching.add(taught.taught)
        return taught

    def _following(self, views: list[View], found: ClassMap) -> ClassMap:
        """Where the pixels did not change, what marks correct on the other date is corrected on this one too."""
        job, dates = self._job, self._job.dates
        if not (dates and self._compares and len(views) == 1 and views[0].scene in dates.scenes):
            return found
        marked = [view for view in dates.views if view.scene is not views[0].scene and self._named([view])]
        if not marked:
            return found

        def make() -> ClassMap:
            untaught = self._of_image(marked[0])
            taught, still = self._taught(marked, untaught).values, unchanged(job, dates)

            def follow(rows: slice) -> np.ndarray:
                same = (found.values[rows] == untaught.values[rows]) & still[rows]
                return np.where(same, taught[rows], found.values[rows])

            return replace(found, values=filled(taught.shape, np.uint8, follow))

        try:
            return dates.kept(dates.views, ("following", self.key), make)
        except Cannot:  # the dates' pixels cannot be compared
            return found

    def _is_radar(self, view: View) -> bool:
        return view.scene is self._job.radar or view.scene.asset.modality == "sar"

    def _classifier(self, view: View) -> Classifier:
        job, scene, radar = self._job, view.scene, self._is_radar(view)
        shade = job.inputs.settings.classifier == "auto"
        found = _OnStack(choice.classifier_for(scene, job.vision, job.progress, radar=radar, shade=shade), view)
        if radar and scene.asset.modality != "sar":
            assumed = "The image of unknown kind is taken to be the radar one."
            found.card = replace(found.card, warnings=[*found.card.warnings, assumed])
        reference = job.inputs.reference
        return DividedByReference(found, reference) if reference and reference.divides and not radar else found

    def _network(self, view: View) -> Classifier:
        job, pixel_m = self._job, self._job.stack.working_grid.pixel_size_m()
        if not pixel_m or needs.network_lacks(view.scene):  # a later image that is no part of the step
            raise Cannot("The land cover network cannot run on this image.")
        found, reference = _OnStack(LearnedCovers(view.scene, pixel_m, cloud=job.fusing), view), job.inputs.reference
        return DividedByReference(found, reference) if reference and reference.divides else found

    def _biased(self, prediction: Prediction) -> Prediction:
        return prediction.plus(*self._bias) if self._bias else prediction

    def _of_both_sensors(self) -> ClassMap:
        stack = self._job.stack
        found = self._kept(stack, stack.views, "fused", lambda: self._fused(self._classifier))
        if not self.learned:
            return found
        finer = self._kept(stack, stack.views, "fused land use", lambda: self._fused(self._network))
        assert found.seen_by is not None and finer.seen_by is not None
        return replace(
            _divided(found, _LAND, finer), seen_by=np.where(found.values == WATER, found.seen_by, finer.seen_by)
        )

    def _fused(self, optical: Callable[[View], Classifier]) -> ClassMap:
        job = self._job
        fusion = Fusion(optical(job.view("optical")), self._classifier(job.view("radar")))

        def classify(window: Grid) -> list[np.ndarray]:
            seen, echoed = fusion.by_sensor(window)
            both = self._biased(fusion.weigh(seen, echoed))
            classes = both.classes()
            return [mark_unjudged(classes.copy(), both), seen_by(classes, seen, echoed)]

        classes, sensors = job.stack.planes(classify, 2)
        return ClassMap(sieve_classes(classes, job.min_region_px), fusion, sensors)


class _Divided(Classifier):
    """A classifier whose classes `among` are told apart by another."""

    def __init__(self, base: Classifier, among: Sequence[int], finer: Classifier) -> None:
        self._base, self._among, self._finer = base, among, finer
        own, new = base.card, finer.card
        replaced = {CLASS_NAMES[value] for value in among}
        self.card: Card = replace(
            own,
            kind="learned" if new.kind == "learned" else own.kind,
            method=f"{new.method}, with water by its index" if new.kind == "learned" else own.method,
            methods={**own.methods, **new.methods},
            caveats={**{cover: why for cover, why in own.caveats.items() if cover not in replaced}, **new.caveats},
            lacks={cover: why for cover, why in own.lacks.items() if cover not in replaced or cover in new.lacks},
            guessed=new.guessed,
        )

    def predict(self, window: Grid) -> Prediction:
        return self._base.predict(window).divided(self._among, self._finer.predict(window))


def _divided(base: ClassMap, among: Sequence[int], finer: ClassMap) -> ClassMap:
    """Only those classes are divided anew, so every other cover keeps its figure."""
    table = np.isin(_VALUES, among)

    def divide(rows: slice) -> np.ndarray:
        own, new = base.values[rows], finer.values[rows]
        return np.where(table.take(own) & table.take(new), new, own)

    values = filled(base.values.shape, np.uint8, divide)
    bits = [each.doubtful for each in (base, finer) if each.doubtful is not None]
    return replace(
        base,
        values=values,
        doubtful=np.bitwise_or.reduce(bits) if bits else None,
        classifier=_Divided(base.classifier, among, finer.classifier),
    )


def _with_water(land: ClassMap, water: ClassMap | None) -> ClassMap:
    """Puts back into `land` the water and snow that were set aside."""
    if water is None:
        return land
    wet = water.values
    by_strip(wet.shape, lambda rows: np.copyto(land.values[rows], wet[rows], where=wet[rows] != OTHER))
    if land.doubtful is None or water.doubtful is None:
        return land
    return replace(land, doubtful=land.doubtful | water.doubtful)


def _as_it_is(finished: Reference, painted: Callable[[Callable[[Grid], np.ndarray]], np.ndarray]) -> ClassMap:
    """Neither sieved nor settled."""
    classes = painted(finished.read)
    classes[classes == 0] = NO_DATA
    return ClassMap(classes, ReferenceMap(finished))


def _classes(prediction: Prediction) -> np.ndarray:
    return mark_unjudged(prediction.classes(), prediction)


def signed_covers(selection: Selection | None, way: int = 1) -> list[tuple[Cover, int]]:
    """Each cover, with -1 if it is negated."""
    if selection is None or isinstance(selection, Cover):
        return [(selection, way)] if selection else []
    inner = -way if isinstance(selection, Not) else way
    return [each for child in children(selection) for each in signed_covers(child, inner)]
