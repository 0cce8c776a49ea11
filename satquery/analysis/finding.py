"""What running a query gives: figures, and the map that they were counted from."""

from dataclasses import dataclass, field
from typing import Literal

from satquery.analysis.layer import Layer
from satquery.analysis.teaching.marks import Teaching
from satquery.query.amount import Amount
from satquery.query.measures import Row, Value
from satquery.query.model import CoverName


@dataclass(frozen=True)
class Balance:
    """before + gained − lost = after."""

    cover: CoverName
    before: Amount
    gained: Amount
    lost: Amount
    after: Amount
    judged: Amount


@dataclass
class ReferenceUse:
    """Whether a reference map was read for itself, gave a cover that radar cannot tell, or settled the image's."""

    roles: set[Literal["read", "for radar", "settled"]] = field(default_factory=set)
    covered: float = 1.0  # the share of the image that it gives a class for


@dataclass
class Finding:
    value: Value | list[str] = None
    unit: str | None = None
    table: list[Row] = field(default_factory=list)
    table_unit: str | None = None  # of each row's value
    histogram: list[dict[str, float]] = field(default_factory=list)
    # Those that it used: the share of the image within each one's extent, and whether it is a vector layer.
    layers: dict[str, tuple[float, bool]] = field(default_factory=dict)
    total: Value | list[str] = (
        None  # of a table of zones: the measure on all their ground, which counts an overlap once
    )
    told: tuple[CoverName, ...] = ()  # the covers that a table of covers could have held
    layer: Layer | None = None
    amount: Amount | None = None  # of `where`
    mapped: Amount | None = None  # the same, if that is the ground of the layer, which draws whole pixels
    other: Amount | None = None  # of `of`; for net, of the earlier date
    judged: Amount | None = None  # within the parts and zones that the query is confined to
    balance: Balance | None = None
    statistics: dict[str, float] = field(default_factory=dict)
    methods: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    opinion: bool = False
    learned: bool = False  # the network told its covers
    reference: ReferenceUse = field(default_factory=ReferenceUse)
    reply: str | None = None  # the vision-language model's
    no_reply: str | None = None  # why there is none
    seen_share: float = 1.0  # of the ground that the query is confined to
    teaching: Teaching = field(default_factory=Teaching)
