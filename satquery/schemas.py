"""The public results: frozen models, the same in Python, JSON and the app."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from satquery.errors import Choice
from satquery.labels import Basis, Capability, ImageKind, Modality, Relation, Task, Topic, Wanted
from satquery.query.measures import Value
from satquery.query.model import Query

LexicalRule = Literal[
    "capability",
    "dual_modality",
    "temporal_spatial",
    "temporal",
    "spatial",
    "sar_single",
    "optical_single",
    "caption",
    "vqa",
    "no_match",
]
DispatchRule = Literal[
    "capability_question",
    "task_unsupported",
    "zero_assets",
    "forced_mismatch",
    "needs_pair",
    "no_overlap",
    "pair_is_cross_modal",
    "needs_both_sensors",
    "pair_breaks_tie",
    "no_available_specialist",
    "as_asked",
    "unread_words",
    "unmet_need",
    "needs_series",
]
StepReason = Literal[
    "task:vqa",
    "task:caption",
    "task:grounding",
    "task:change",
    "task:change_vqa",
    "task:optical_sar",
    "task:change+language_output:answer",
    "task:change+language_output",
    "aspect:also",
    # Only in saved reports.
    "aspect:spatial_output",
    "uncertain_route:explain",
]
Sensor = Literal["optical", "radar", "both", "unknown"]
LeftOut = Literal["unlabelled", "taught", "off_image", "outside", "not_judged", "repeated"]
Figure = float | int | str | None


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Reading(Frozen):
    """What the text alone asks for."""

    task: Task
    modality: Modality
    temporal: bool
    spatial_output: bool
    language_output: bool
    confidence: float
    source: Literal["learned", "lexical_fallback", "query"]
    above_threshold: bool
    threshold: float
    task_probs: dict[Task, float] = {}
    fallback_rule: LexicalRule | None = None
    matched_terms: list[str] = []
    repairs: list[str] = []
    capability_question: bool = False
    candidates: list[Task]
    also: list[Task] = []
    target: str | None = None
    query: Query | None = None  # of the first request
    query_confidence: float | None = None
    alternatives: list[Query] = []  # to `query`, and about as likely
    follow_up: bool = False
    topics: list[Topic] = []  # what a capability question is about
    warnings: list[str] = []


class Asset(Frozen):
    """What an image is, with the evidence for each belief."""

    name: str
    width: int
    height: int
    modality: ImageKind
    sensor: str | None = None
    bands: list[str]
    units: str = "unknown"
    date: str | None = None
    crs: str | None = None
    pixel_size_m: float | None = None
    footprint: tuple[float, float, float, float] | None = None  # west, south, east, north in WGS 84
    valid_share: float
    evidence: dict[str, str] = {}
    basis: dict[str, Basis] = {}  # of each sentence in `evidence`; empty in reports that were saved without it
    warnings: list[str] = []


class Pair(Frozen):
    """How two images relate."""

    relation: Relation
    overlap: float | None = None
    before: int = 0
    days_apart: int | None = None
    warnings: list[str] = []


class Dispatch(Frozen):
    """What can really run, and why if that differs from what was asked."""

    wanted: Wanted
    task: Capability | None
    substituted: bool = False
    rule: DispatchRule
    reason: str
    remedy: str | None = None
    warnings: list[str] = []


class Step(Frozen):
    step_id: str
    capability: Capability
    asset_indices: list[int]
    reason: StepReason
    required: bool
    query: Query | None = None
    asked: Query | None = None  # if these images cannot answer it, and `query` stands in for it
    images: dict[str, int] = {}  # the asset that each `on` means, and under "default" the one for none
    obstacle: str | None = None  # why it will not run
    nearest: Query | None = None  # if that is unread words: what could run without them
    choices: list[Choice] = []  # if that is an ambiguity: the ways to settle it

    @property
    def rewords(self) -> bool:
        """Whether it only puts the step before it into words. People are shown the two as one."""
        return self.reason == "task:change+language_output:answer"


class Plan(Frozen):
    steps: list[Step]
    mode: Literal["sequential", "parallel_safe"]
    router_source: Literal["learned", "lexical_fallback", "query", "forced"]
    effective_confidence: float
    uncertain: bool
    settled: bool
    notes: list[str] = []
    left_out: list[str] = []  # those of the notes that name a request which will not run

    @property
    def shown(self) -> dict[int, Step]:
        """The steps that have something of their own to show, by their places."""
        return {index: step for index, step in enumerate(self.steps) if not step.rewords}


class Decision(Frozen):
    """A reading, its dispatch and the plan. Nothing has run."""

    schema_version: Literal[1] = 1
    question: str
    reading: Reading
    assets: list[Asset]
    pair: Pair | None
    dispatch: Dispatch
    plan: Plan
    query: Query | None = None  # of the first step; with no step, of the first request
    amends: str | None = None  # the earlier question, if this one was read as its follow-up
    reference: str | None = None  # the name of the reference map
    zones: str | None = None  # the name of the zones file
    layers: dict[str, str] = {}  # the name of each layer's file


class Region(Frozen):
    """One connected part of a map. Those from `id` on are null in reports that were saved without them."""

    box: tuple[int, int, int, int]  # left, top, right, bottom, in the mask's pixels
    area_px: int
    area_ha: float | None = None
    bounds: tuple[float, float, float, float] | None = None  # west, south, east, north in WGS 84
    centre: tuple[float, float] | None = None  # of the box: longitude, latitude
    id: int | None = None  # its number on the map and in every export, from 1
    label: str | None = None  # its class, as in the legend
    sensor: Sensor | None = None  # which saw it
    inside: tuple[float, float] | None = None  # a longitude and latitude that lie in it
    inside_pixel: tuple[int, int] | None = None  # the same point's column and row


class LegendEntry(Frozen):
    """One colour of an overlay."""

    label: str
    colour: str
    pixels: int
    share: float  # of the judged pixels; for those left out, of all pixels
    area_ha: float | None = None
    value: int | None = None  # in the map of classes


class Mark(Frozen):
    """A pixel of the mask's grid, with what the user knows of it."""

    column: int
    row: int
    label: bool | str | None = None  # in the answer or not, or a cover's name
    on: str | None = None  # for a cover, the image that it is seen on, as a query names it
    drawn_for: str | None = None  # for a point of a sample, a fingerprint of the map
    said_of: str | None = None  # the ground that a yes or a no is about, as a selection's JSON; None for any


class Assessment(Frozen):
    """What a checked sample says of a result. Intervals are 95% ones."""

    share: float  # of the judged ground, corrected for the map's errors
    share_interval: tuple[float, float]
    area_ha: float | None
    area_interval: tuple[float, float] | None
    users_accuracy: float | None  # how much of what the map marks is right
    producers_accuracy: float | None  # how much of what is there the map marks
    users_interval: tuple[float, float] | None
    producers_interval: tuple[float, float] | None
    overall_accuracy: float
    mapped_share: float  # `share`, as the map has it
    ground_ha: float | None  # what the shares are of: the judged ground in the query's parts and zones
    ground_px: int
    points: int  # that count
    # Rows are the map's yes and no, and columns the user's.
    counts: tuple[tuple[int, int], tuple[int, int]]
    matrix: tuple[tuple[float, float], tuple[float, float]]  # in shares of the ground
    left_out: dict[LeftOut, int] = {}
    summary: str = ""
    warnings: list[str] = []


class Result(Frozen):
    """What one step found."""

    task: Capability
    status: Literal["ok", "cannot", "failed"]
    method: str
    answer: str  # one sentence with every condition, and whatever makes it less than what was asked
    headline: str | None = None  # the figure alone, in words
    caution: str | None = None  # the one of `warnings` that bears most on the figure, if any does
    account: list[str] = []  # the figures and the rules behind the answer
    query: Query | None = None
    value: Value | list[str] = None
    unit: str | None = None
    table: list[dict[str, Value]] = []
    table_unit: str | None = None  # of each row's value
    histogram: list[dict[str, float]] = []  # of a statistic's quantity: each bin's low, high and share
    figures: dict[str, Figure] = {}
    regions: list[Region] = []
    legend: list[LegendEntry] = []
    files: dict[str, str] = {}
    warnings: list[str] = []
    marks: list[Mark] = []  # those that taught the map
    assessment: Assessment | None = None
    nearest: Query | None = None  # if it was declined for unread words: what could run without them
    choices: list[Choice] = []  # if it was declined for an ambiguity: the ways to settle it


class Report(Decision):
    """A decision, and what running it found."""

    results: list[Result]
    answer: str
    settings: dict[str, Figure] = {}
    files: dict[str, str] = {}
