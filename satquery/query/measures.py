"""The measures: one class each, which says what it needs, how it is reduced, its unit and its words.

Defining a class registers it. Queries, dispatch, zones, the answer's sentence and the app's editor then know it.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

from satquery.query.amount import Amount, Unit

if TYPE_CHECKING:
    from satquery.query.model import Query

Value = bool | int | float | str | None
Row = dict[str, Value]


class Sample(Protocol):
    """The ground that a measure is taken on: all of it, or one zone's part."""

    @property
    def amount(self) -> Amount:
        """Of `where`; for a measure of two dates, on the later one."""

    @property
    def other(self) -> Amount | None:
        """Of `of`; for a measure of two dates, of `where` on the earlier one."""

    @property
    def judged(self) -> Amount: ...

    @property
    def patch_sizes(self) -> Sequence[float]:
        """Largest first: in hectares, or in pixels without a scale."""

    @property
    def statistics(self) -> Mapping[str, float]:
        """Of the query's index over `where`. Empty if that is no ground."""

    def covers(self) -> list[Row]: ...

    def transitions(self) -> list[Row]: ...


MEASURES: dict[str, "Measure"] = {}


class Measure:
    name: ClassVar[str]
    title: ClassVar[str]  # in the app's editor
    phrase: ClassVar[str]  # what the value is; `present.words.measure_phrase` fills the fields
    sentence: ClassVar[str] = "value"  # the key of its first sentence in `present.leads`
    heading: ClassVar[str] = ""  # of its column in a table, if not the title

    reads: ClassVar[Literal["ground", "index", "classes", "transitions", "picture", "file"]] = "ground"
    of: ClassVar[Literal["forbidden", "optional", "required"]] = "forbidden"
    two_dates: ClassVar[bool] = False  # it takes `where` on each date
    in_area: ClassVar[bool] = False  # its figures are areas, in the query's unit
    in_percent: ClassVar[bool] = False  # the query's unit may be percent
    has_value: ClassVar[bool] = True
    by_zone: ClassVar[bool] = True
    of_patches: ClassVar[bool] = False  # each zone cuts its own, so the zones have no total
    coarse: ClassVar[bool] = True  # a reduced image gives about the same figure

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            MEASURES[cls.name] = cls()

    def value(self, query: "Query", sample: Sample) -> Value:
        """None where there is nothing to divide by, or to take a statistic of."""
        return None

    def table(self, sample: Sample) -> list[Row]:
        return []

    def unit(self, query: "Query", *, scaled: bool = True) -> Unit | None:
        if not (self.in_area and self.has_value):
            return None
        return query.unit if scaled or query.unit == "percent" else "px"


class Area(Measure):
    name, title, phrase, sentence = "area", "Area", "the area, in {unit}, of {noun}{on}", "extent"
    in_area = True

    def value(self, query: "Query", sample: Sample) -> Value:
        return sample.amount.in_unit(query.unit)


class Outline(Area):
    name, title, phrase, heading = "map", "Map", "a map of {noun}{on}", "Area"


class Share(Measure):
    name, title, phrase, sentence = "share", "Share", "the percentage of {whole} that {predicate}{on}", "share"
    of, in_percent = "optional", True

    def value(self, query: "Query", sample: Sample) -> Value:
        whole = (sample.other or sample.judged).size
        return round(100 * sample.amount.size / whole, 4) if whole else None

    def unit(self, query: "Query", *, scaled: bool = True) -> Unit | None:
        return "percent"


class Count(Measure):
    name, title, phrase, sentence = "count", "Number of patches", "the number of {patches}{on}", "count"
    heading, of_patches, coarse = "Patches", True, False

    def value(self, query: "Query", sample: Sample) -> Value:
        return len(sample.patch_sizes)


class Presence(Measure):
    name, title, phrase, sentence = "presence", "Is there any?", "whether there is any {ground}{on}", "presence"
    heading = "Any"

    def value(self, query: "Query", sample: Sample) -> Value:
        return sample.amount.pixels > 0


class Larger(Measure):
    name, title, phrase, sentence = "larger", "Is it larger?", "whether {comparison}{on}", "larger"
    of, in_area, by_zone = "required", True, False

    def value(self, query: "Query", sample: Sample) -> Value:
        assert sample.other
        return sample.amount.size > sample.other.size

    def unit(self, query: "Query", *, scaled: bool = True) -> Unit | None:
        return None


class Net(Measure):
    name, title, phrase, sentence = "net", "Net change", "the net change, in {unit}, in {noun}", "net"
    two_dates = in_area = in_percent = True

    def value(self, query: "Query", sample: Sample) -> Value:
        later, earlier = sample.amount, sample.other
        assert earlier
        if query.unit == "percent":
            return round(100 * (later.size / earlier.size - 1), 4) if earlier.size else None
        return round(later.in_unit(query.unit) - earlier.in_unit(query.unit), 6)


class Statistic(Measure):
    reads, sentence = "index", "statistic"

    def value(self, query: "Query", sample: Sample) -> Value:
        return sample.statistics.get(self.name)


class Mean(Statistic):
    name, title, phrase = "mean", "Mean", "the mean {index}{over}{on}"


class Median(Statistic):
    name, title, phrase = "median", "Median", "the median {index}{over}{on}"


class Lowest(Statistic):
    name, title, phrase, coarse = "min", "Lowest", "the lowest {index}{over}{on}", False


class Highest(Statistic):
    name, title, phrase, coarse = "max", "Highest", "the highest {index}{over}{on}", False


class Covers(Measure):
    name, title, phrase, sentence = "covers", "Table of covers", "the area of each cover{on}{within}", "covers"
    reads, in_area, has_value = "classes", True, False

    def table(self, sample: Sample) -> list[Row]:
        return sample.covers()


class Transitions(Measure):
    name, title, sentence = "transitions", "From-to table", "transitions"
    phrase = "the area of each change from one cover to another{within}"
    reads, in_area, has_value, by_zone = "transitions", True, False, False

    def table(self, sample: Sample) -> list[Row]:
        return sample.transitions()


class Description(Covers):
    name, title, phrase, sentence = "describe", "Description", "a description of {subject}", "describe"
    in_area = by_zone = False


class Opinion(Measure):
    name, title, phrase = "open", "A model’s opinion", "a vision model's opinion on the question{on}"
    reads, has_value, by_zone, coarse = "picture", False, False, False


class FileFact(Measure):
    name, title, phrase = "fact", "A fact of the file", "the {fact} of {image}"
    reads, by_zone, coarse = "file", False, False


def names_of(**traits: object) -> tuple[str, ...]:
    """The measures that have these traits."""
    return tuple(name for name, each in MEASURES.items() if all(getattr(each, k) == v for k, v in traits.items()))


STATISTICS, BY_ZONE = names_of(reads="index"), names_of(by_zone=True)
