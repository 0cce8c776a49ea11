"""Whether each step can really run: every word was read, and the inputs meet the needs of its query."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from satquery.config import VisionSettings
from satquery.dispatch import needs
from satquery.dispatch.images import DEFAULT, missing_image, radar_index, require_dates
from satquery.dispatch.inputs import Inputs
from satquery.dispatch.layers import require_layers
from satquery.dispatch.legend_classes import is_legend_class, require_legend_class
from satquery.dispatch.reference import is_steady, runs_against_reference
from satquery.dispatch.series import dates_named, is_series, pair_of, single_steps
from satquery.dispatch.sizes import require_detail
from satquery.errors import Cannot, Choice
from satquery.query.covers import CLASSES_OF, MASKS, stem
from satquery.query.images import date_parts
from satquery.query.model import (
    Change,
    Cover,
    Index,
    Near,
    Patches,
    Point,
    Query,
    Selection,
    Thing,
    Zone,
    walk,
)
from satquery.query.names import UnknownZone, find_zone
from satquery.query.tasks import compares_dates
from satquery.query.tree import (
    any_of,
    changed,
    conditions,
    counted_ground,
    images_named,
    is_about_change,
    needs_series,
    over_dates,
    places_of,
    reads_classes,
    rewritten,
    sides_of,
    subject_of,
    with_image,
)
from satquery.schemas import Decision, DispatchRule, Step
from satquery.sources.reference.covers import cover_holding

if TYPE_CHECKING:
    from satquery.sources.scene import Scene

_WATER = ("water", "land")
_MOST_CHOICES = 12


def with_obstacles(decision: Decision, inputs: Inputs, vision: VisionSettings) -> Decision:
    """A step that cannot run stays in the plan with its reason, so that it still has a result."""
    steps, dispatch, notes = [], decision.dispatch, list(decision.plan.notes)
    for step in decision.plan.steps:
        assert step.query
        asked, check = step.asked or step.query, _Check(decision, step, inputs, vision)
        rule: DispatchRule = "needs_series" if needs_series(asked) and not is_series(decision.assets) else "unmet_need"
        obstacle, nearest = check.obstacle(), None
        if asked.unread and not asked.beyond:
            nearest = _without_unread(asked) if obstacle is None else None
            rule, obstacle = "unread_words", _unread(asked, nearest)
        if obstacle and step.required:
            said = {"rule": rule, "reason": obstacle.reason, "remedy": obstacle.remedy or None}
            dispatch = dispatch.model_copy(update={"task": None, "substituted": False, "warnings": [], **said})
        elif step.required and check.counts_objects:
            reason = "SatQuery has no detector of single objects, so this gets a model's opinion and no figure."
            dispatch = dispatch.model_copy(update={"reason": reason})
        if obstacle:
            choices = inputs.as_given(obstacle.choices)
            step = step.model_copy(update={"obstacle": str(obstacle), "nearest": nearest, "choices": choices})
        elif (note := check.method_note) and note not in notes:
            notes.append(note)
        steps.append(step)
    return decision.model_copy(
        update={"dispatch": dispatch, "plan": decision.plan.model_copy(update={"steps": steps, "notes": notes})}
    )


def _without_unread(query: Query) -> Query | None:
    """None if those words were all that it asked about."""
    has_subject = query.where or query.per_zone or query.reducer.reads != "ground"
    return query.model_copy(update={"unread": [], "unsure": []}) if has_subject else None


def _unread(query: Query, nearest: Query | None) -> Cannot:
    quoted = " and ".join(f"“{words}”" for words in query.unread)
    unsure = set(query.unread) <= set(query.unsure)
    reason = f"SatQuery is not sure what {quoted} means here" if unsure else f"SatQuery could not apply {quoted}"
    remedy = "Put it in other words, or run the nearest query." if nearest else "Put it in other words."
    return Cannot(f"{reason}, so it gives no figure.", remedy)


def _zone_choices(query: Query, unknown: Zone, names: list[str], *, together: bool) -> list[Choice]:
    """The query with each of the zones in the unknown one's place, and for namesakes with all of them."""

    def choice(label: str, meant: list[str]) -> Choice:
        place = any_of(Zone(name=name) for name in meant)
        where, of = (
            rewritten(side, lambda each: place if each == unknown else each) for side in (query.where, query.of)
        )
        return Choice(label=label, arguments={"query": changed(query, where=where, of=of).model_dump(mode="json")})

    choices = [choice(name, [name]) for name in names[:_MOST_CHOICES]]
    return (
        [*choices, choice("All of these together", names)] if together and 1 < len(names) <= _MOST_CHOICES else choices
    )


@dataclass(frozen=True)
class _Check:
    decision: Decision
    step: Step
    inputs: Inputs
    vision: VisionSettings

    @property
    def query(self) -> Query:
        assert self.step.query
        return with_image(self.step.query)

    @property
    def scenes(self) -> list["Scene"]:
        return [self.inputs.scenes[index] for index in self.step.asset_indices]

    @property
    def method_note(self) -> str | None:
        """Which method tells the covers, where that is not the network."""
        if self.inputs.settings.classifier != "auto" or not needs.reads_land_use(self.query):
            return None
        for scene in filter(needs.is_multispectral, self.scenes):
            if lacking := needs.network_lacks(scene):
                return (
                    f"The land cover network needs {lacking}, which {scene.asset.name} lacks, so threshold rules tell "
                    "the covers. They are rougher, and count only green fields as cropland."
                )
        return None

    @property
    def fusing(self) -> bool:
        return self.step.capability == "optical_sar"

    @property
    def against_reference(self) -> bool:
        return self.inputs.reference is not None and runs_against_reference(
            self.step, pair_of(self.decision, self.step)
        )

    @property
    def counts_objects(self) -> bool:
        subject = subject_of(self.query.where)
        unmapped = isinstance(subject, Thing) and not (is_legend_class(subject) or self._is_marked(subject.words))
        return self.query.measure == "count" and unmapped

    def obstacle(self) -> Cannot | None:
        try:
            self._require_sense()
            self._require_series()
            if any(each.name == "temperature" for each in self.query.quantities()):
                needs.require_one_temperature(self.scenes)
            whole = is_series(self.step.asset_indices)
            for step in single_steps(self.step, self.decision.assets) if whole else [self.step]:
                replace(self, step=step)._require_inputs()
        except Cannot as obstacle:
            return obstacle
        return None

    def _require_series(self) -> None:
        query, assets = self.query, self.decision.assets
        if needs_series(self.step.asked or query) and not is_series(assets):
            raise Cannot(
                f"This needs a series, and only {'one date is' if len(assets) == 1 else 'two dates are'} attached.",
                "Attach three or more dated images of the place.",
            )
        if needs_series(query) and self.inputs.marks:
            raise Cannot(
                "Marks teach the map of one date or two, not a series.", "Ask about one date, or clear the marks."
            )
        if (
            needs_series(query)
            and query.dates
            and not (len(query.dates) == 1 and query.per_date and is_about_change(query))
        ):
            raise Cannot(
                "A question about every date cannot be kept to a part of the series.", "Attach only those dates."
            )
        for part in (query, *(Query(where=each.holds) for each in over_dates(query))) if is_series(assets) else ():
            named, dates = (
                dates_named(part, assets),
                [on for on in (*images_named(part), *part.dates) if date_parts(on)],
            )
            if missing := [on for on in dates if on not in named]:
                raise missing_image(missing[0], assets, query)
            if len(set(named.values())) > 2 and len(set(dates)) > 2:
                raise Cannot(
                    "A question can compare two dates, and this one names more.", "Ask about each date instead."
                )

    def _require_inputs(self) -> None:
        self._require_chosen()
        self._require_images()
        self._require_places()
        require_layers(self.step.asked or self.query, self.query, self.inputs, self.scenes[0])
        self._require_pixels()

    def _require_sense(self) -> None:
        """What no image would mend."""
        query = self.query
        if query.beyond:
            raise Cannot(
                f"SatQuery cannot tell “{query.beyond}” from these images.",
                "It measures land covers, their change, bands and indices. If you have that as a map, such as people "
                "or heights, add it as a layer.",
            )
        if query.measure == "map" and query.where is None:
            raise Cannot("The question names nothing to look for.", "Name it, as in “Where is the water?”.")
        if not query.reducer.has_value and query.per_zone not in (None, "each"):
            raise Cannot("Zones can be ranked by one cover, not by all of them at once.", "Name the cover.")
        if query.measure == "value" and not isinstance(query.where, Point):
            raise Cannot("A single value is that of one point.", "Give the point, or ask for the mean.")
        if query.per and not compares_dates(query):
            raise Cannot(
                "A rate needs a change between two dates.", "Ask for what was lost or gained, or for a net change."
            )
        if query.reducer.two_dates and len(set(sides_of(query))) == 1:
            raise Cannot(
                "A net change needs ground that each date has its own amount of.", "Name a cover, such as forest."
            )

    def _require_chosen(self) -> None:
        query = self.query
        if query.reducer.reads == "file" and query.fact != "date":
            return
        indices = {each.name for each in query.quantities() if not each.layer}
        for image in self.step.asset_indices:
            needs.require_chosen(self.inputs.scenes[image], image, next(iter(indices)) if len(indices) == 1 else None)

    def _require_images(self) -> None:
        query, assets = self.query, self.decision.assets
        require_dates(query, assets)
        for on in images_named(query):
            if on not in (*self.step.images, "difference") and not (on == "reference" and self.inputs.reference):
                raise missing_image(on, assets, query)
        if query.per and not (
            len(self.scenes) == 2 and (pair := pair_of(self.decision, self.step)) and pair.days_apart
        ):
            raise Cannot("A rate needs two images from different days.", "Attach both, and give each its date.")
        if self.fusing and radar_index(assets) is None:
            raise Cannot("It is not known which image is the radar one.", "Set each image's sensor.")
        read = [each for each in (*query.selections(), query.index) if getattr(each, "on", None) == "reference"]
        in_words = query.measure in ("describe", "open", "fact") and query.on == "reference"
        own = [each for each in query.selections() if is_legend_class(each)]
        looks = query.reducer.reads == "picture" or (query.measure == "describe" and len(self.scenes) == 1)
        told = all(each in own or (isinstance(each, Cover) and each.name in CLASSES_OF) for each in read)
        if in_words or (own and looks) or not told:
            raise Cannot(
                "A reference map holds only land covers.", "Ask for the area of its covers, or ask this of an image."
            )

    def _require_places(self) -> None:
        query, zones, base = self.query, self.inputs.zones, self.inputs.scenes[self.step.asset_indices[0]]
        if query.reducer.reads in ("picture", "file"):
            return
        for each in (*query.selections(), *[Zone()] * bool(query.per_zone)):
            if isinstance(each, Near):
                needs.require_scale(base, "A distance")
            elif isinstance(each, Point):
                needs.require_scale(base, "A longitude and latitude")
                if base.grid.pixel_at(each.longitude, each.latitude) is None:
                    raise Cannot(
                        f"That point lies outside {base.asset.name}.",
                        "Check that the longitude and latitude are not swapped.",
                    )
            elif isinstance(each, Patches) and (each.over_ha is not None or each.under_ha is not None):
                needs.require_scale(base, "A size in hectares")
            elif isinstance(each, Zone) and zones is None:
                if each.name:
                    raise Cannot(
                        f"SatQuery does not know where “{each.name}” is.",
                        "Attach a zones file that holds its boundary.",
                    )
                raise Cannot(
                    "This asks about zones, and none are attached.", "Attach a zones file with their boundaries."
                )
            elif isinstance(each, Zone) and zones and each.name:
                try:
                    name = find_zone(each.name, zones.names)
                except UnknownZone as unknown:
                    seen = [other for other in unknown.candidates if zones.meets(other, base.grid)]
                    choices = _zone_choices(self.step.asked or query, each, seen, together=unknown.namesakes)
                    raise Cannot(unknown.reason, unknown.remedy, choices) from None
                if not zones.meets(name, base.grid):
                    raise Cannot(
                        f"The zone “{name}” lies outside {base.asset.name}.", "Supply an image that covers it."
                    )

    def _require_pixels(self) -> None:
        query, reads = self.query, self.query.reducer.reads
        if reads == "file":
            return
        if reads == "picture" or self.counts_objects:
            return self._require_picture()
        described = query.measure == "describe" and len(self.step.asset_indices) == 1
        sides = (places_of(query.where),) if described else sides_of(query)
        selections = [each for side in sides for each in walk(side)]
        self._require_sight()
        self._require_one_sensor(selections)
        self._require_class_maps(selections)
        for each in selections:
            self._require_selection(each)
        if query.index and not query.index.layer:
            self._require_index(query.index.name, query.index.on)
        if reads == "transitions":
            for on in ("earlier", "later"):
                self._require_cover(None, on)
        elif described or reads_classes(query):
            self._require_cover(None, query.on)

    def _require_picture(self) -> None:
        query, subject = self.query, subject_of(self.query.where)
        scene = self._scene(query.on)
        try:
            needs.require_optical(scene)
            if isinstance(subject, Thing):
                require_detail(subject.words, scene.asset)
            needs.require_vision(self.vision, "language")
            if self.counts_objects and (query.where != subject or query.per_zone):
                raise Cannot("", "Mark some of them on the map, and their patches are counted.")
        except Cannot as missing:
            if not (self.counts_objects and isinstance(subject, Thing)):
                raise
            refusal = f"SatQuery cannot count “{subject.words}”: it has no detector of single objects."
            raise Cannot(f"{refusal} {missing.reason}".strip(), missing.remedy) from None

    def _require_sight(self) -> None:
        """Water under cloud would always come to nothing on the image that has the cloud."""
        parts = conditions(counted_ground(self.query))
        covers = [each for each in parts if isinstance(each, Cover) and not (self.fusing and each.on is None)]
        clouded = {self._scene(each.on) for each in covers if each.name == "cloud"}
        if any(each.name != "cloud" and self._scene(each.on) in clouded for each in covers):
            raise Cannot(
                "What lies under cloud cannot be seen.", "Add a radar image, or a clear one from another date."
            )

    def _require_one_sensor(self, selections: list[Selection]) -> None:
        """To subtract a radar image from an optical one measures the sensors. Only water is the same to both."""
        if not (self.fusing and compares_dates(self.query)) or self.against_reference:
            return
        radar = self._scene("radar")
        covers = [each.cover for each in selections if isinstance(each, Change)]
        covers += [
            each.name
            for each in selections
            if isinstance(each, Cover)
            and each.on
            and self._scene(each.on) is radar
            and not self._is_left_to_reference(each.name, each.on)
        ]
        if self.query.reducer.reads == "transitions" or set(covers) - {*_WATER}:
            raise Cannot(
                f"{radar.asset.name} is a radar image and {self._scene('optical').asset.name} an optical one, so only "
                "their water can be compared.",
                f"Replace {radar.asset.name} with an optical image of that date, or ask about water.",
            )

    def _require_class_maps(self, selections: list[Selection]) -> None:
        if not any(scene.asset.units == "classes" for scene in self.scenes):
            return
        if self.inputs.marks:
            raise Cannot("A class map is taken as it is, so marks cannot teach it.", "Clear the marks.")
        any_change = any(isinstance(each, Change) and each.cover is None for each in selections)
        needs.require_like_maps(self.scenes, every_cover=any_change or self.query.reducer.reads == "transitions")

    def _require_selection(self, selection: Selection) -> None:
        match selection:
            case Index(name=name, on=on, layer=None):
                self._require_index(name, on)
            case Thing(on="reference") if reference := self.inputs.reference:
                require_legend_class(reference, selection, with_image(self.step.asked or self.query))
            case Thing(words=words, on=on) if self._is_marked(words) or self.inputs.marked_yes:
                needs.require_imagery(self._scene(on))  # the marks alone can find it
            case Thing(words=words, on=on):
                needs.require_thing(self._scene(on), words, self.vision)
            case Cover(name=name, on=on):
                self._require_cover(name, on)
            case Change(cover=None):
                needs.require_comparable(self._scene("earlier"), self._scene("later"))
            case Change(cover=name):
                for on in ("earlier", "later"):
                    self._require_cover(name, on, alone=False)

    def _require_index(self, name: str, on: str | None) -> None:
        for each in ("earlier", "later") if on == "difference" else (on,):
            if name == "temperature":
                needs.require_temperature(self._scene(each), self._image(each))
            needs.require_index(self._scene(each), name)

    def _require_cover(self, name: str | None, on: str | None, *, alone: bool = True) -> None:
        """With no name, any classes at all. A cover that is not `alone` is one side of a change."""
        reference = self.inputs.reference
        if name in MASKS:
            require = needs.require_cloud if name == "cloud" else needs.require_burn_scar
            return require(self._scene(on), self.vision)
        if reference and (on == "reference" or (on == "earlier" and self.against_reference)):
            if name and name in reference.lacks:
                raise reference.lacks[name]
            return
        if self._scene(on).asset.units == "classes":
            return needs.require_legend(self._scene(on), self._image(on), name)
        fused = self.fusing and (on is None or (on == "later" and self.against_reference))
        for scene in [self._scene("radar"), self._scene("optical")] if fused else [self._scene(on)]:
            kind = needs.classifier_kind(scene, radar=self._is_radar(scene))
        if kind == "spectral" and needs.uses_network(self.scenes, self.inputs.settings):
            kind = "learned"
        marked = set(map(cover_holding, self.inputs.labels))
        if kind != "radar" and marked and (name is None or name in marked):
            return
        if kind == "opinion":
            needs.require_vision(self.vision, "image_text")
        if name and (lacking := needs.covers_lacking(scene, kind).get(name)):
            if kind == "radar" and reference and alone and self._is_left_to_reference(name, on):
                return self._require_cover(name, "reference")
            if not (kind != "radar" and reference and name in reference.divides):
                raise lacking

    def _is_left_to_reference(self, name: str, on: str | None) -> bool:
        return bool(self.inputs.reference) and name not in needs.RADAR_COVERS and is_steady(self.query, on)

    def _is_marked(self, words: str) -> bool:
        return stem(words) in map(stem, self.inputs.labels)

    def _is_radar(self, scene: "Scene") -> bool:
        return scene.asset.modality == "sar" or (self.fusing and scene is self._scene("radar"))

    def _scene(self, on: str | None) -> "Scene":
        return self.inputs.scenes[self._image(on)]

    def _image(self, on: str | None) -> int:
        index = self.step.images.get(on or DEFAULT)
        return index if index is not None and index in self.step.asset_indices else self.step.images[DEFAULT]
