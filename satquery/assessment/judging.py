"""From judged points to an Assessment."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from satquery.assessment.estimates import Estimate, producers_accuracy, proportion, total
from satquery.assessment.strata import AWAY, BESIDE, ELSEWHERE, FEWEST, MARKED, STRATA, TAUGHT, UNJUDGED, Strata
from satquery.errors import SatQueryError
from satquery.present.amounts import counted
from satquery.present.checking import left_out_words, summary
from satquery.schemas import Assessment, LeftOut, Mark

_NEVER: dict[int, LeftOut] = {TAUGHT: "taught", ELSEWHERE: "outside", UNJUDGED: "not_judged"}
_NAMES = {MARKED: "that the map marks", BESIDE: "just beside what the map marks", AWAY: "away from what the map marks"}
_THIN = 5  # points in a stratum
_MANY_SKIPPED = 0.1
Verdicts = dict[tuple[int, int], bool]  # by row and column


def assessment_of(strata: Strata, marks: Sequence[Mark]) -> Assessment:
    strata.require_own(marks)
    verdicts, left_out = _sift_marks(strata, marks)
    rows, columns = np.array(list(verdicts), int).reshape(-1, 2).T
    yes, within = np.array(list(verdicts.values()), bool), strata.values[rows, columns]
    counts = np.bincount(within, minlength=len(STRATA))
    _require_enough(strata, counts, left_out)

    # Pixels are drawn alike, so where their ground areas differ each verdict weighs as its pixel does.
    weights = strata.ground.hectares_at(rows, columns)
    rates = [_rate(strata, each, yes[within == each], weights[within == each]) for each in STRATA]
    marked = np.array(STRATA) == MARKED
    share, found, missed = (total(rates, strata.shares * kept) for kept in (True, marked, ~marked))
    users, producers = rates[MARKED] if counts[MARKED] else None, producers_accuracy(found, missed)
    mapped, hectares, on_map = float(strata.shares[MARKED]), strata.total_ha, within == MARKED
    rest = max(1 - mapped - missed.value, 0.0)
    made = Assessment(
        share=share.value,
        share_interval=share[1:],
        area_ha=None if hectares is None else share.value * hectares,
        area_interval=None if hectares is None else (share.low * hectares, share.high * hectares),
        users_accuracy=users.value if users else None,
        producers_accuracy=producers.value if producers else None,
        users_interval=users[1:] if users else None,
        producers_interval=producers[1:] if producers else None,
        overall_accuracy=found.value + rest,
        mapped_share=mapped,
        ground_ha=hectares,
        ground_px=strata.total_px,
        points=len(verdicts),
        counts=(_split(yes[on_map]), _split(yes[~on_map])),
        matrix=((found.value, mapped - found.value), (missed.value, rest)),
        left_out=left_out,
        warnings=[*_about_the_marks(marks, verdicts, left_out), *_thin_strata(strata, counts)],
    )
    return made.model_copy(update={"summary": summary(strata.result, made)})


def _sift_marks(strata: Strata, marks: Sequence[Mark]) -> tuple[Verdicts, dict[LeftOut, int]]:
    """The verdicts that count, and why the other marks do not."""
    verdicts: Verdicts = {}
    left_out: Counter[LeftOut] = Counter()
    for number, mark in enumerate(marks, 1):
        place = mark.row, mark.column
        if isinstance(mark.label, str):
            raise SatQueryError(
                "invalid_option",
                f"Point {number:,} is labelled “{mark.label[:40]}”; use yes where the ground is what was asked for, "
                "no where it is not, and nothing where you cannot tell.",
            )
        if not (0 <= mark.row < strata.grid.height and 0 <= mark.column < strata.grid.width):
            left_out["off_image"] += 1
        elif reason := _NEVER.get(strata.values[place]):
            left_out[reason] += 1
        elif mark.label is None:
            left_out["unlabelled"] += 1
        elif place not in verdicts:
            verdicts[place] = mark.label
        elif verdicts[place] == mark.label:
            left_out["repeated"] += 1
        else:
            raise SatQueryError(
                "invalid_option",
                f"Point {number:,} and an earlier one lie on the same pixel, with yes and no; remove one of them.",
            )
    return verdicts, dict(left_out)


def _require_enough(strata: Strata, counts: np.ndarray, left_out: dict[LeftOut, int]) -> None:
    note = f" {left_out_words(left_out)}" if left_out else ""
    if counts.sum() < min(FEWEST, max(strata.pixels.sum(), 1)):
        raise SatQueryError(
            "invalid_option",
            f"A check needs at least {FEWEST} judged points, and this has {counts.sum()}; "
            f"label more of this map's sample yes or no.{note}",
        )
    for stratum in STRATA:
        if strata.pixels[stratum] and not counts[stratum]:
            raise SatQueryError(
                "invalid_option",
                f"No judged point lies on the ground {_NAMES[stratum]}, so its errors are unknown; "
                f"label more of this map's sample yes or no.{note}",
            )


def _rate(strata: Strata, stratum: int, yes: np.ndarray, weights: np.ndarray) -> Estimate:
    """How much of a stratum is what was asked for."""
    if not len(yes):  # it is empty, or every pixel of it taught the map
        return Estimate(float(stratum == MARKED), 0.0, 1.0)
    effective = weights.sum() ** 2 / (weights @ weights)  # Kish's
    return proportion(np.average(yes, weights=weights) * effective, effective, len(yes) / strata.pixels[stratum])


def _split(yes: np.ndarray) -> tuple[int, int]:
    return int(yes.sum()), int((~yes).sum())


def _about_the_marks(marks: Sequence[Mark], verdicts: Verdicts, left_out: dict[LeftOut, int]) -> Iterator[str]:
    if strangers := len(verdicts.keys() - {(mark.row, mark.column) for mark in marks if mark.drawn_for}):
        yield (
            f"The check counts {counted(strangers, 'point')} that SatQuery did not draw. It holds only if every point "
            "was placed at random, and not chosen by eye."
        )
    if left_out:
        yield left_out_words(left_out)
    # Stopping early leaves a random sample, and skipping may not.
    labelled = np.flatnonzero([mark.label is not None for mark in marks])
    if (skipped := labelled[-1] + 1 - len(labelled)) > _MANY_SKIPPED * len(labelled):
        yield f"With {counted(skipped, 'point')} skipped, the interval holds only if those are like the rest."


def _thin_strata(strata: Strata, counts: np.ndarray) -> Iterator[str]:
    for stratum in STRATA:
        if counts[stratum] < min(_THIN, strata.pixels[stratum]):
            yield f"The ground {_NAMES[stratum]} has only {counted(counts[stratum], 'judged point')}; judge more."
