"""Checking a map against a random sample of points that the user judges."""

from typing import TYPE_CHECKING

from satquery.config import load_config
from satquery.schemas import Assessment, Mark, Result

if TYPE_CHECKING:  # GDAL and SciPy load at the first call
    from satquery.sources.marks import GivenMarks


def sample(result: Result, n: int = 200, *, seed: int = 0, extend: "GivenMarks" = ()) -> list[Mark]:
    """`n` unlabelled points, stratified at random over a result that has files.

    Their order says nothing of the map, and judging only the first of them is still a fair sample. `extend` is an
    earlier sample of this map, as a list or a vector file: its points come first, with their labels, and count in `n`.
    """
    from satquery.assessment.strata import draw, strata_of
    from satquery.sources.marks import read_marks

    strata = strata_of(result)
    return draw(strata, n, seed, read_marks(extend, strata.grid, load_config().limits))


def assess(result: Result, marks: "GivenMarks") -> Assessment:
    """The map's accuracy, and its area corrected for its errors, from the points of `sample` with their labels.

    `marks` is a list or a vector file. A label is True where the ground is what was asked for, and False where not.
    """
    from satquery.assessment.judging import assessment_of
    from satquery.assessment.strata import strata_of
    from satquery.sources.marks import read_marks

    strata = strata_of(result)
    return assessment_of(strata, read_marks(marks, strata.grid, load_config().limits))
