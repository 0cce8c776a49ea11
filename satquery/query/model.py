"""A query: which ground (a tree of selections), and what about it (a measure)."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self, TypeAlias, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from satquery.errors import SatQueryError
from satquery.query.amount import Unit
from satquery.query.covers import COVERS
from satquery.query.images import check_date, check_image
from satquery.query.measures import MEASURES, OPTIONS, Measure, names_of
from satquery.query.quantities import NAMED_RANGES, OF_LAYERS, OWN_VALUES, quantity_named

MAX_SELECTIONS, MAX_DEPTH, _MOST_UNREAD = 64, 8, 200

if TYPE_CHECKING:
    CoverName: TypeAlias = str
    MeasureName: TypeAlias = str
else:  # the tables decide, and pydantic lists their names in its errors and its schema
    CoverName, MeasureName = (Literal[tuple(names)] for names in (COVERS, MEASURES))
How = Literal["lost", "gained", "kept", "any"]
PartName = Literal[
    "north", "south", "east", "west", "north-east", "north-west", "south-east", "south-west",
    "top", "bottom", "right", "left", "top-right", "top-left", "bottom-right", "bottom-left",
]  # fmt: skip
Fact = Literal["date", "resolution", "sensor", "bands", "crs", "dimensions"]

PARTS: tuple[PartName, ...] = get_args(PartName)
FACTS: tuple[Fact, ...] = get_args(Fact)


def _as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _image_or_difference(on: str) -> str:
    return on if on == "difference" else check_image(on)


Image = Annotated[str, AfterValidator(check_image)] | None
IndexImage = Annotated[str, AfterValidator(_image_or_difference)] | None
Words = Annotated[str, Field(min_length=1, max_length=4000)]
IndexName = Annotated[str, AfterValidator(quantity_named)]
Hectares = Annotated[float, Field(ge=0)]


class Node(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        serialize_by_alias=True,
        validate_by_name=True,
        coerce_numbers_to_str=True,  # a year, or a zone that is known by its number
    )


class Cover(Node):
    kind: Literal["cover"] = Field(default="cover", alias="is")
    name: CoverName
    on: Image = None


class Change(Node):
    """Gross, never net. With no cover, any change."""

    kind: Literal["change"] = Field(default="change", alias="is")
    cover: CoverName | None = None
    how: How = "any"

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if self.cover is None and self.how in ("lost", "gained"):
            raise ValueError(f"only a cover can be {self.how}, so name one")
        return self


class Quantity(NamedTuple):
    name: str
    on: str | None = None
    layer: str | None = None


class IndexOf(Node):
    """A quantity: a band or an index of an image, or what a raster layer holds."""

    name: IndexName = OWN_VALUES
    on: IndexImage = None
    layer: Words | None = None

    @model_validator(mode="after")
    def _suits_its_source(self) -> Self:
        if self.layer and (self.name not in OF_LAYERS or self.on):
            raise ValueError(f"a layer has no `on`, and its `name` is one of {', '.join(OF_LAYERS)}")
        if not self.layer and self.name in OF_LAYERS[1:]:
            raise ValueError(f"{self.name} needs a `layer`")
        return self

    @property
    def quantity(self) -> Quantity:
        return Quantity(self.name, self.on, self.layer)


class Index(IndexOf):
    kind: Literal["index"] = Field(default="index", alias="is")
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("an index selects ground only with `above` or `below`")
        _check_range(self.above, self.below, "`above` must be less than `below`")
        return self


class Thing(Node):
    kind: Literal["thing"] = Field(default="thing", alias="is")
    words: str = Field(min_length=1, max_length=200, pattern=r"\S")
    on: Image = None


class Part(Node):
    kind: Literal["part"] = Field(default="part", alias="is")
    name: PartName


class Zone(Node):
    """With no name, any of the user's zones."""

    kind: Literal["zone"] = Field(default="zone", alias="is")
    name: Words | None = None


class Point(Node):
    """The pixel that holds it."""

    kind: Literal["point"] = Field(default="point", alias="is")
    longitude: float = Field(ge=-180, le=180)
    latitude: float = Field(ge=-90, le=90)


class Features(Node):
    """Those of one of the user's layers: all of them, or those with one of these values in a field."""

    name: Words
    field: Words | None = None
    equals: Annotated[tuple[Words, ...], BeforeValidator(_as_list), Field(min_length=1, max_length=200)] | None = None

    @model_validator(mode="after")
    def _has_both(self) -> Self:
        if (self.field is None) != (self.equals is None):
            raise ValueError("`field` and `equals` go together")
        return self


class InLayer(Features):
    """The pixels that hold any of those features."""

    kind: Literal["layer"] = Field(default="layer", alias="is")


class Near(Node):
    kind: Literal["near"] = Field(default="near", alias="is")
    to: "Selection"
    metres: Annotated[float, Field(ge=0, le=20_000_000)]


class Patches(Node):
    kind: Literal["patches"] = Field(default="patches", alias="is")
    of: "Selection"
    over_ha: Hectares | None = None
    under_ha: Hectares | None = None
    order: Literal["largest", "smallest"] = "largest"
    skip: int = Field(default=0, ge=0)
    take: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        _check_range(self.over_ha, self.under_ha, "`over_ha` must be less than `under_ha`")
        return self


class OverDates(Node):
    """Ground where `holds` is so on any date of a series, or on every date that saw it."""

    kind: Literal["ever", "always"] = Field(alias="is")
    holds: "Selection"


class AllOf(Node):
    kind: Literal["all"] = Field(default="all", alias="is")
    of: "tuple[Selection, ...]" = Field(min_length=1)


class AnyOf(Node):
    kind: Literal["any"] = Field(default="any", alias="is")
    of: "tuple[Selection, ...]" = Field(min_length=1)


class Not(Node):
    kind: Literal["not"] = Field(default="not", alias="is")
    of: "Selection"


Selection = Annotated[
    Cover | Change | Index | Thing | Part | Zone | Point | InLayer | Near | Patches | OverDates | AllOf | AnyOf | Not,
    Field(discriminator="kind"),
]


class Pick(Node):
    """Which of the groups are the answer: the first few, or those whose figure is over or under a limit."""

    take: int | None = Field(default=None, ge=1)
    above: float | None = None
    below: float | None = None

    @model_validator(mode="after")
    def _picks(self) -> Self:
        if (self.take, self.above, self.below) == (None, None, None):
            raise ValueError("give it `take`, `above` or `below`")
        _check_range(self.above, self.below, "`above` must be less than `below`")
        return self


class Query(Node):
    """What a question means. It is data: save it, edit it, and run it on other images."""

    version: Literal[1, 2] = 2  # the second only adds fields
    measure: MeasureName = "area"
    where: Selection | None = None
    of: Selection | None = None
    unit: Unit = "ha"
    index: IndexOf | None = None
    per_zone: Literal["each", "most", "least"] | None = None
    per_date: Literal["each", "most", "least", "first", "last", "trend"] | None = None
    pick: Pick | None = None
    rank: Annotated[float, Field(ge=0, le=100)] | None = None  # of a percentile
    breaks: Annotated[tuple[float, ...], Field(min_length=1, max_length=30)] | Literal["burn severity"] | None = None
    factor: Annotated[float, Field(gt=0)] | None = None  # for `larger`: than this many times `of`
    layer: Features | None = None  # whose features are counted or measured
    per: Literal["year", "month"] | None = None  # the value as a rate, over the time between the dates
    on: Image = None  # the image for every selection that names none
    fused: bool = False  # a selection that names no image is seen by the optical and the radar image together
    dates: tuple[Annotated[str, AfterValidator(check_date)], ...] = Field(default=(), max_length=8)
    fact: Fact | None = None
    prompt: Words | None = None  # what `open` puts to the vision-language model
    beyond: Words | None = None  # what was asked that no image tells
    unread: list[Words] = Field(default=[], max_length=_MOST_UNREAD)
    unsure: list[Words] = Field(default=[], max_length=_MOST_UNREAD)  # applied, but perhaps not as meant

    @model_validator(mode="before")
    @classmethod
    def _is_small(cls, given: Any) -> Any:
        """Level by level, so that nesting cannot exhaust the stack before it is refused."""
        level, count = _inside(given), 0
        for _ in range(MAX_DEPTH):
            if (count := count + len(level)) > MAX_SELECTIONS:
                raise ValueError(f"it has more than {MAX_SELECTIONS} selections, so split it into several")
            level = [inner for each in level for inner in _inside(each)]
        if level:
            raise ValueError(f"its selections are nested more than {MAX_DEPTH} deep, so flatten it")
        return given

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        name, measure = self.measure, self.reducer
        with_of, in_percent = (*names_of(of="optional"), *names_of(of="required")), names_of(in_percent=True)
        faults = {
            f"{name} needs `index`": measure.reads == "index" and not self.index,
            "`index` goes only with a statistic, such as mean, or with ranges": self.index and measure.reads != "index",
            f"{name} needs `of`, the ground to compare with": measure.of == "required" and not self.of,
            f"`of` goes only with {_listed(with_of)}": self.of and name not in with_of,
            f"{name} needs `where`": (measure.two_dates or measure.reads == "dates") and not self.where,
            f"`unit` percent goes only with {_listed(in_percent)}": self.unit == "percent" and name not in in_percent,
            f"{name} has no `per_zone`": self.per_zone and not measure.by_zone,
            **{f"{name} needs `{field}`": getattr(self, field) is None for field in measure.needs},
            **{
                f"`{field}` does not go with {name}": getattr(self, field) is not None
                for field in OPTIONS
                if field not in (*measure.needs, *measure.takes)
            },
            "`pick` needs `per_zone` or `per_date`, and a measure with a figure": self.pick
            and not ((self.per_zone or self.per_date) and measure.is_figure),
            "`pick.take` goes with most or least": self.pick
            and self.pick.take
            and not {self.per_zone, self.per_date} & {"most", "least"},
            f"{name} has no `per_date`": self.per_date
            and (not measure.has_value or measure.reads in ("file", "dates")),
            f"{name} has no figure to rank or follow": self.per_date in ("most", "least", "trend")
            and not measure.is_figure,
            "a trend has no `pick` or `per`": self.per_date == "trend" and (self.pick or self.per),
            "`per_zone` and `per_date` go together only as each and each": self.per_zone
            and self.per_date
            and (self.pick or {self.per_zone, self.per_date} != {"each"}),
            "`ever` and `always` cannot hold one another": any(
                isinstance(inner, OverDates)
                for each in self.selections()
                if isinstance(each, OverDates)
                for inner in walk(each.holds)
            ),
            "sum needs a raster `layer` in its `index`": name == "sum" and not (self.index and self.index.layer),
            "a layer's count or density goes only with sum": any(
                each.name in ("count", "density") and (each is not self.index or name != "sum")
                for each in self.quantities()
            ),
        }
        if isinstance(self.breaks, str):
            named = NAMED_RANGES[self.breaks].quantity
            faults[f"{self.breaks} divides the `difference` of {named}"] = self.index != IndexOf(
                name=named, on="difference"
            )
        elif self.breaks:
            faults["`breaks` must rise"] = list(self.breaks) != sorted(set(self.breaks))
        if fault := next((text for text, found in faults.items() if found), None):
            raise ValueError(fault)
        return self

    @classmethod
    def model_validate(cls, obj: Any, **options: Any) -> Self:
        try:
            return super().model_validate(obj, **options)
        except ValidationError as error:
            raise _refusal(error) from None

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        try:
            return super().model_validate_json(json_data, **options)
        except ValidationError as error:
            raise _refusal(error) from None

    @property
    def reducer(self) -> Measure:
        return MEASURES[self.measure]

    @property
    def limits(self) -> tuple[float, ...]:
        """The numbers that `breaks` stands for."""
        return NAMED_RANGES[self.breaks].breaks if isinstance(self.breaks, str) else self.breaks or ()

    def with_unread(self, words: Iterable[str]) -> Self:
        unread = list(dict.fromkeys([*self.unread, *words]))[:_MOST_UNREAD]
        return self if self.beyond or unread == self.unread else self.model_copy(update={"unread": unread})

    def quantities(self) -> list[IndexOf]:
        """The one that is measured, and those that select ground."""
        return [each for each in (self.index, *self.selections()) if isinstance(each, IndexOf)]

    def selections(self) -> Iterator[Selection]:
        """Every selection in `where` and `of`, outermost first."""
        for root in (self.where, self.of):
            yield from walk(root)


_HOLDERS = ("where", "of", "to", "holds")
_KINDS = (
    "cover",
    "change",
    "index",
    "thing",
    "part",
    "zone",
    "point",
    "layer",
    "near",
    "patches",
    "ever",
    "always",
    "all",
    "any",
    "not",
)


def children(selection: Selection) -> tuple[Selection, ...]:
    """What `ever` and `always` hold is asked of other dates, and so is none of them."""
    return () if isinstance(selection, OverDates) else tuple(_inside(selection))


def walk(selection: Selection | None) -> Iterator[Selection]:
    if selection is not None:
        yield selection
        for inner in children(selection):
            yield from walk(inner)


def _inside(node: Any) -> list[Any]:
    """The selections directly inside a query or a selection, whether or not it has been validated."""
    fields = node.__dict__ if isinstance(node, Node) else node if isinstance(node, dict) else {}
    held = [fields[key] for key in _HOLDERS if fields.get(key) is not None]
    return [inner for each in held for inner in (each if isinstance(each, list | tuple) else [each])]


def _listed(names: tuple[str, ...]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}"


def _check_range(low: float | None, high: float | None, fault: str) -> None:
    if low is not None and high is not None and low >= high:
        raise ValueError(fault)


def _refusal(error: ValidationError) -> SatQueryError:
    first = error.errors()[0]
    # A selection's kind stands in the path after the field that holds it.
    steps = zip(("", *first["loc"]), first["loc"], strict=False)
    path = [str(step) for held, step in steps if not (step in _KINDS and (held in _HOLDERS or isinstance(held, int)))]
    causes = {
        "extra_forbidden": "is not a known field, so remove it or mend its spelling",
        "missing": "is missing, so add it",
        "json_invalid": f"is not valid JSON ({first['msg'].removeprefix('Invalid JSON: ')})",
        "union_tag_invalid": f"has an unknown `is`; use one of {', '.join(_KINDS)}",
        "union_tag_not_found": f"has no `is`; give it one of {', '.join(_KINDS)}",
    }
    cause = causes.get(first["type"], f"is invalid: {first['msg'].removeprefix('Value error, ')}")
    subject = f"The query's field {'.'.join(path)[:120]}" if path else "The query"
    return SatQueryError("invalid_option", f"{subject} {cause[:400]}. See docs/queries.md.")
