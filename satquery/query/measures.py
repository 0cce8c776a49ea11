"""The measures: one class each, which says what it needs, how it is reduced, its unit and its words.

Defining a class above `names_of` registers it. Queries, dispatch, zones, the answer's sentence and the app's editor
then know it.
"""

from collections.abc import Sequence
from functools import cache
from statistics import fmean, median
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol

from satquery.query.amount import Amount, Unit

if TYPE_CHECKING:
    from satquery.query.model import Query

Value = bool | int | float | str | None
Row = dict[str, Value]


OPTIONS = ("rank", "breaks", "factor", "layer", "per")  # the query's fields that only some measures have


class Spread(Protocol):
    """A quantity's distribution. It is false if it holds no ground."""

    @property
    def mean(self) -> float: ...

    @property
    def std(self) -> float: ...

    @property
    def sum(self) -> float: ...

    def percentile(self, rank: float) -> float: ...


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

    def patch_sizes(self, unit: Unit) -> Sequence[float]:
        """Largest first, and in pixels without a scale."""

    @property
    def spread(self) -> Spread:
        """Of the query's index over `where`."""

    @property
    def feature_count(self) -> int:
        """Of the query's layer in `where`."""

    @property
    def length_km(self) -> float: ...

    def ranges(self, query: "Query") -> list[Row]: ...

    def covers(self) -> list[Row]: ...

    def transitions(self) -> list[Row]: ...


MEASURES: dict[str, "Measure"] = {}


class Measure:
    name: ClassVar[str]
    title: ClassVar[str]  # in the app's editor
    phrase: ClassVar[str]  # what the value is; `present.words.measure_phrase` fills the fields
    sentence: ClassVar[str] = "value"  # the key of its first sentence in `present.leads`
    heading: ClassVar[str] = ""  # of its column in a table, if not the title
    spoken: ClassVar[str] = ""  # of a statistic: what a question may call it, with commas between

    reads: ClassVar[Literal["ground", "index", "features", "classes", "transitions", "dates", "picture", "file"]] = (
        "ground"
    )
    of: ClassVar[Literal["forbidden", "optional", "required"]] = "forbidden"
    needs: ClassVar[tuple[str, ...]] = ()  # of OPTIONS
    takes: ClassVar[tuple[str, ...]] = ()
    two_dates: ClassVar[bool] = False  # it takes `where` on each date
    in_area: ClassVar[bool] = False  # its figures are areas, in the query's unit
    in_percent: ClassVar[bool] = False  # the query's unit may be percent
    has_value: ClassVar[bool] = True
    is_figure: ClassVar[bool] = True  # its value is a number
    by_zone: ClassVar[bool] = True
    of_patches: ClassVar[bool] = False  # each zone cuts its own, so the zones have no total
    coarse: ClassVar[bool] = True  # a reduced image gives about the same figure, which it never does of patches

    def __init_subclass__(cls) -> None:
        cls.coarse = cls.coarse and not cls.of_patches
        if "name" in vars(cls):
            MEASURES[cls.name] = cls()

    def value(self, query: "Query", sample: Sample) -> Value:
        """None where there is nothing to divide by, or to take a statistic of."""
        return None

    def table(self, query: "Query", sample: Sample) -> list[Row]:
        return []

    def unit(self, query: "Query", *, scaled: bool = True) -> str | None:
        if not (self.in_area and self.has_value):
            return None
        return query.unit if scaled or query.unit == "percent" else "px"


class Area(Measure):
    name, title, phrase, sentence = "area", "Area", "the area, in {unit}, of {noun}{on}", "extent"
    in_area, takes = True, ("per",)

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

    def unit(self, query: "Query", *, scaled: bool = True) -> str | None:
        return "percent"


class Count(Measure):
    name, title, phrase, sentence = "count", "Number of patches", "the number of {patches}{on}", "count"
    heading, of_patches, takes = "Patches", True, ("per",)

    def value(self, query: "Query", sample: Sample) -> Value:
        return len(sample.patch_sizes("px"))


class Presence(Measure):
    name, title, phrase, sentence = "presence", "Is there any?", "whether {any}{on}", "presence"
    heading, is_figure = "Any", False

    def value(self, query: "Query", sample: Sample) -> Value:
        return sample.amount.pixels > 0


class Larger(Measure):
    name, title, phrase, sentence = "larger", "Is it larger?", "whether {comparison}{on}", "larger"
    of, in_area, by_zone = "required", True, False
    takes, is_figure = ("factor",), False

    def value(self, query: "Query", sample: Sample) -> Value:
        assert sample.other
        return sample.amount.size > sample.other.size * (query.factor or 1)

    def unit(self, query: "Query", *, scaled: bool = True) -> str | None:
        return None


class Ratio(Measure):
    name, title, phrase, sentence = "ratio", "Ratio", "the ratio of {noun} to {whole}{on}", "ratio"
    of = "required"

    def value(self, query: "Query", sample: Sample) -> Value:
        assert sample.other
        return round(sample.amount.size / sample.other.size, 6) if sample.other.size else None


class MeanPatch(Measure):
    name, title, phrase = "mean_patch", "Mean patch size", "the mean size, in {unit}, of a patch of {ground}{on}"
    in_area = of_patches = True
    average = staticmethod(fmean)

    def value(self, query: "Query", sample: Sample) -> Value:
        sizes = sample.patch_sizes(query.unit)
        return round(self.average(sizes), 6) if sizes else None


class MedianPatch(MeanPatch):
    name, title, phrase = "median_patch", "Median patch size", "the median size, in {unit}, of a patch of {ground}{on}"
    average = staticmethod(median)  # type: ignore[assignment]


class Length(Measure):
    name, title, phrase, sentence = (
        "length",
        "Length of a layer",
        "the length of {features}{over_layer}{on}",
        "features",
    )
    heading, reads, needs, takes, coarse = "Length", "features", ("layer",), ("per",), False

    def value(self, query: "Query", sample: Sample) -> Value:
        return sample.length_km

    def unit(self, query: "Query", *, scaled: bool = True) -> str | None:
        return "km"


class FeatureCount(Measure):
    name, title, phrase, sentence = (
        "features",
        "Number in a layer",
        "the number of {features}{over_layer}{on}",
        "features",
    )
    heading, reads, needs, takes, coarse = "Number", "features", ("layer",), ("per",), False

    def value(self, query: "Query", sample: Sample) -> Value:
        return sample.feature_count


class Net(Measure):
    name, title, phrase, sentence = "net", "Net change", "the net change, in {unit}, in {noun}", "net"
    two_dates = in_area = in_percent = True
    takes = ("per",)

    def value(self, query: "Query", sample: Sample) -> Value:
        later, earlier = sample.amount, sample.other
        assert earlier
        if query.unit == "percent":
            return round(100 * (later.size / earlier.size - 1), 4) if earlier.size else None
        return round(later.in_unit(query.unit) - earlier.in_unit(query.unit), 6)


class Statistic(Measure):
    """One figure of a quantity's values. It sets `rank`, or overrides `of_spread`."""

    reads, sentence = "index", "statistic"
    rank: ClassVar[float]

    def value(self, query: "Query", sample: Sample) -> Value:
        return self.of_spread(query, sample.spread) if sample.spread else None

    def of_spread(self, query: "Query", spread: Spread) -> float:
        return spread.percentile(self.rank if query.rank is None else query.rank)


class Mean(Statistic):
    name, title, phrase, takes = "mean", "Mean", "the mean {index}{over}{on}", ("per",)
    spoken = "mean, average, averaged, avg, avrg, ave, av, arithmetic mean, typical, typically"

    def of_spread(self, query: "Query", spread: Spread) -> float:
        return spread.mean


class Median(Statistic):
    name, title, phrase, rank = "median", "Median", "the median {index}{over}{on}", 50
    spoken = "median, med, mdn, middle"


class Lowest(Statistic):
    name, title, phrase, rank, coarse = "min", "Lowest", "the lowest {index}{over}{on}", 0, False
    spoken = "minimum, min, minimal, lowest, smallest, least, poorest, worst, weakest, floor, bottom, low, darkest"


class Highest(Statistic):
    name, title, phrase, rank, coarse = "max", "Highest", "the highest {index}{over}{on}", 100, False
    spoken = "maximum, max, maximal, highest, largest, greatest, biggest, peak, top, best, strongest, ceiling, high"


class Percentile(Statistic):
    name, title, phrase, needs = "percentile", "Percentile", "the {rank} percentile of {index}{across}{on}", ("rank",)


class Deviation(Statistic):
    name, title, phrase = "std", "Standard deviation", "the standard deviation of {index}{across}{on}"
    spoken = (
        "standard deviation, std, sd, stdev, stddev, std deviation, st dev, standard dev, sigma, deviation, spread, "
        "spread out, variability, variable, vary, variation, dispersion, scatter, varying, varied, σ, 1 sigma"
    )

    def of_spread(self, query: "Query", spread: Spread) -> float:
        return spread.std


class AtPoint(Mean):
    name, title, phrase, sentence = "value", "Value at a point", "the {index}{over}{on}", "value"
    heading, by_zone, coarse = "Value", False, False


class Sum(Measure):
    name, title, phrase = "sum", "Sum of a layer", "the total {index}{over_layer}{on}"
    heading, reads, takes, coarse = "Total", "index", ("per",), False

    def value(self, query: "Query", sample: Sample) -> Value:
        return sample.spread.sum


class Ranges(Measure):
    name, title, phrase, sentence = "ranges", "Area by range", "the area in each {range}{within}{on}", "ranges"
    reads, needs, in_area, has_value, is_figure = "index", ("breaks",), True, False, False

    def table(self, query: "Query", sample: Sample) -> list[Row]:
        return sample.ranges(query)


class Frequency(Measure):
    name, title, reads, coarse = "frequency", "How often", "dates", False
    phrase = "the mean share of the dates on which ground is {ground}, where it ever is"

    def unit(self, query: "Query", *, scaled: bool = True) -> str | None:
        return "percent"


class Onset(Measure):
    name, title, phrase, heading = "onset", "Date of change", "the date on which ground turned into {ground}", "Area"
    reads, in_area, by_zone, coarse = "dates", True, False, False


class Covers(Measure):
    name, title, phrase, sentence = "covers", "Table of covers", "the area of each cover{on}{within}", "covers"
    reads, in_area, has_value = "classes", True, False
    is_figure = False

    def table(self, query: "Query", sample: Sample) -> list[Row]:
        return sample.covers()


class Transitions(Measure):
    name, title, sentence = "transitions", "From-to table", "transitions"
    phrase = "the area of each change from one cover to another{within}"
    reads, in_area, has_value, by_zone = "transitions", True, False, False

    def table(self, query: "Query", sample: Sample) -> list[Row]:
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


@cache
def names_of(**traits: object) -> tuple[str, ...]:
    """The measures that have these traits."""
    return tuple(name for name, each in MEASURES.items() if all(getattr(each, k) == v for k, v in traits.items()))


# Taken once, so no measure may be defined below. STATISTICS are all that read a quantity, even `sum` and `ranges`.
STATISTICS, BY_ZONE = names_of(reads="index"), names_of(by_zone=True)
