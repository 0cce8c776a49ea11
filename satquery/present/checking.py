"""What an answer says of the sample that checked it."""

from satquery.present.amounts import area_in, counted, listed, percent
from satquery.present.sizes import in_own_unit
from satquery.present.words import ground
from satquery.query.model import Zone
from satquery.query.tree import all_of, places_of
from satquery.schemas import Assessment, LeftOut, Result

_LEFT_OUT: dict[LeftOut, str] = {
    "unlabelled": "without a label",
    "taught": "that taught the map",
    "off_image": "off the image",
    "outside": "outside the part or zone that was asked about",
    "not_judged": "under cloud or without data",
    "repeated": "on a pixel that was already judged",
}


def checked_ground(result: Result) -> str:
    """What a point must be for a yes, such as "lost forest in the northern half"."""
    from satquery.analysis.painting import shown_for  # a reading is worded without loading the engine

    assert result.query
    query = in_own_unit(shown_for(result.query))
    whole = query.of if query.measure == "share" else None
    return ground(all_of([query.where, whole, Zone() if query.per_zone and not places_of(query.where) else None]))


def checked_area(result: Result, check: Assessment, share: float) -> str:
    """A share of the checked ground, in the unit that was asked for."""
    hectares = None if check.ground_ha is None else share * check.ground_ha
    return area_in(result.query, hectares, round(share * check.ground_px))


def summary(result: Result, check: Assessment) -> str:
    query = result.query
    assert query
    # A share of another cover would need that cover's area to be checked too.
    as_share = query.measure == "share" and not _narrows(result) and query.of == places_of(query.of)
    value, low, high, mapped = (
        percent(share) if as_share else checked_area(result, check, share)
        for share in (check.share, *check.share_interval, check.mapped_share)
    )
    said = [
        f"Checked at {counted(check.points, 'random point')} and corrected for the map's errors, the "
        f"{'share' if as_share else 'area'} of {checked_ground(result)} is {value} "
        f"(95% interval {low} to {high}), where the map has {mapped}."
    ]
    accuracies = []
    if check.users_accuracy is not None:
        accuracies.append(f"{check.users_accuracy:.0%} of what the map marks is right")
    if check.producers_accuracy is not None:
        accuracies.append(f"the map finds {check.producers_accuracy:.0%} of what is there")
    if accuracies:
        said.append(f"By the sample, {', and '.join(accuracies)}.")
    return " ".join(said)


def left_out_words(left_out: dict[LeftOut, int]) -> str:
    parts = [f"{counted(left_out[why], 'point')} {words}" for why, words in _LEFT_OUT.items() if why in left_out]
    return f"The check leaves out {listed(parts)}."


def with_assessment(result: Result, check: Assessment) -> Result:
    answer = result.answer.replace(f" {result.assessment.summary}", "") if result.assessment else result.answer
    return result.model_copy(update={"assessment": check, "answer": f"{answer} {check.summary}"})


def _narrows(result: Result) -> bool:
    """Whether the checked ground is less than the whole that a share is of, as for water in the north of all ground."""
    query = result.query
    assert query
    return all_of([query.of, places_of(query.where)]) != all_of([query.of])
