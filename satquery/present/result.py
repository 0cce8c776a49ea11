"""A step's finding as a Result, and a plan's results as one answer."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from satquery.analysis.codes import CLOUD, NO_DATA
from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.dispatch.series import is_series
from satquery.dispatch.stand_ins import is_other_question, why_it_stands_in
from satquery.errors import Cannot, Choice
from satquery.methods.fusion import BOTH, RADAR_FILLED
from satquery.present.cautions import caution_among, provisos, warnings_of
from satquery.present.headline import headline
from satquery.present.legend import legend_of
from satquery.present.lookalikes import lookalike_sentences
from satquery.present.names import date_name, range_label
from satquery.present.reference import reference_sentences
from satquery.present.sentences import has_no_value, sentences
from satquery.present.sizes import in_own_unit
from satquery.present.teaching import as_taught
from satquery.present.words import understood
from satquery.query.covers import CLASS_NAMES, CLASSES_OF
from satquery.query.images import date_parts
from satquery.query.measures import Row
from satquery.query.model import Cover, Query, Selection, Thing, Zone
from satquery.query.tree import images_named, needs_series, reads_classes, rewritten, with_image
from satquery.remarks import Aside
from satquery.schemas import Decision, Figure, Result, Step

MAX_REGIONS = 100  # in a result; the exports hold more


def result_of(decision: Decision, job: Job, query: Query, found: Finding) -> Result:
    step, layer = job.step, found.layer
    asset = job.view(None if needs_series(query) else with_image(query).on).scene.asset
    said = [*_opening(decision, step), *sentences(in_own_unit(_as_run(job, query)), found, asset)]
    said += _dates_used(job, query)
    said += reference_sentences(job, query, found)
    # The figure of a question that was not asked may follow in the text, and is never the value.
    withheld = is_other_question(decision, step)
    legend = legend_of(layer, query.unit) if layer else []
    said += map(Aside, lookalike_sentences(job, query, found))
    warnings = list(dict.fromkeys(warnings_of(job, query, found)))
    said += provisos(job, query, found, warnings)
    answered = not has_no_value(query, found)
    result = Result(
        task=step.capability,
        status="ok" if answered else "cannot",
        method="; ".join(found.methods) or "none",
        answer=" ".join(each for each in said if not isinstance(each, Aside)),
        headline=headline(query, found) if answered and not withheld else None,
        caution=caution_among(warnings),
        account=[each for each in said if isinstance(each, Aside)],
        query=query,
        value=None if withheld else found.value,
        unit=None if withheld else found.table_unit if query.per_date == "each" and not query.pick else found.unit,
        table=[_labelled(query, row) for row in found.table],
        table_unit=found.table_unit,
        histogram=found.histogram,
        figures=_figures(found) | ({"map_date": asset.date} if query.per_date else {}),
        regions=layer.regions(MAX_REGIONS, legend) if layer else [],
        legend=legend,
        warnings=warnings,
    )
    return as_taught(result, found)


def _labelled(query: Query, row: Row) -> Row:
    return (
        {key: row[key] for key in ("zone",) if key in row} | {"range": range_label(query, row)} | row
        if "low" in row
        else row
    )


def in_words(step: Step, mapped: Result) -> Result:
    """The step that only words the map of the step before it."""
    return mapped.model_copy(update={"task": step.capability, "query": step.query, "value": None, "unit": None})


def close_readings(decision: Decision, step: Step) -> list[Choice]:
    """Where the words could mean one of several things: each of them, since none was run."""
    others = decision.reading.alternatives if step.required and decision.amends is None else []
    readings = [step.nearest, *others] if step.nearest and others else []
    return [Choice(label=understood(each), arguments={"query": each.model_dump(mode="json")}) for each in readings]


def declined(step: Step, reason: str, choices: Sequence[Choice] = (), *, failed: bool = False) -> Result:
    return Result(
        task=step.capability,
        status="failed" if failed else "cannot",
        method="none",
        answer=reason,
        query=step.query,
        nearest=step.nearest,
        choices=list(choices),
    )


def whole_answer(decision: Decision, results: list[Result]) -> str:
    """What could not be answered comes first."""
    dispatch = decision.dispatch
    if not results:
        return f"{dispatch.reason} {dispatch.remedy or ''}".strip()
    answers = [result.answer for result in sorted(results, key=lambda result: result.status == "ok")]
    return " ".join(dict.fromkeys([*decision.plan.left_out, *answers]))


def _dates_used(job: Job, query: Query) -> list[str]:
    """Of a series, where the question does not name them all."""
    dates = [date_name(str(scene.asset.date)) for scene in job.stack.scenes]
    if (
        not is_series(job.assets)
        or needs_series(query)
        or len(set(filter(date_parts, images_named(query)))) == len(dates)
    ):
        return []
    return [f"This compares {dates[0]} with {dates[1]}." if job.paired else f"This is of {dates[0]}."]


def _as_run(job: Job, query: Query) -> Query:
    """With what the engine chose spelled out: each zone's own name, and which of two images a cover was seen on."""
    if query.on == "reference" and any(isinstance(each, Thing) for each in query.selections()):
        # Each is then named as the map's class, and not as a model's guess.
        query = with_image(query).model_copy(update={"on": query.on if reads_classes(query) else None})
    pair = None if needs_series(query) else job.pair
    beside_a_map = "reference" in images_named(query) and not (pair and pair.relation != "temporal")
    later = (
        (job.paired or beside_a_map)
        and not needs_series(query)
        and not job.fusing
        and not query.reducer.two_dates
        and query.on is None
    )

    def spelled(each: Selection) -> Selection:
        if isinstance(each, Zone) and each.name and job.inputs.zones:
            with suppress(Cannot):  # a measure that counts no pixels has not looked for it
                return Zone(name=job.zones.find(each.name))
        return Cover(name=each.name, on="later") if later and isinstance(each, Cover) and not each.on else each

    on = query.on
    if pair and not job.paired and not images_named(query):
        usual = {"temporal": "later", "cross_modal": "optical"}
        on = usual.get(pair.relation, ("first", "second")[job.step.asset_indices[0]])
    where, of = (rewritten(each, spelled) for each in (query.where, query.of))
    return query.model_copy(update={"where": where, "of": of, "on": on})


def _opening(decision: Decision, step: Step) -> Iterator[str]:
    """What makes this less than an answer to the question."""
    dispatch = decision.dispatch
    rule = dispatch.rule if step.required else "as_asked"
    if rule == "needs_pair":
        wanted = "both sensors together" if dispatch.wanted == "optical_sar" else "what changed"
        yield f"There is one image, so this is what it shows, not {wanted}."
    elif rule == "needs_both_sensors":
        yield "Both images are of one kind, so this is from one of them, not both sensors together."
    elif rule == "pair_breaks_tie":
        yield "The question could be read two ways; with this pair it is read as one about both images."
    elif why := why_it_stands_in(step, forced=decision.plan.router_source == "forced"):
        yield why


def _figures(found: Finding) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    if layer := found.layer:
        if layer.has_mask:
            figures["share"] = layer.answer.share_of(layer.judged)
            figures["area_ha"] = (found.mapped or layer.answer).area_ha
            figures |= {"patch_count": layer.patches.count, "location": layer.location}
        if layer.has_regions:
            figures["region_count"] = layer.parts.count
        for name, value in (("cloud_share", CLOUD), ("no_data_share", NO_DATA)):
            figures[name] = layer.tally.of([value]).pixels / layer.classes.size
        if layer.radar_only_share is not None:
            figures["radar_only_share"] = layer.radar_only_share
        if any(meaning.role == "sensor" for meaning in layer.meanings.values()):
            for name, place in (("agreed_share", BOTH), ("radar_filled_share", RADAR_FILLED)):
                figures[name] = layer.tally.of([1 + place]).share_of(layer.judged)
    if balance := found.balance:
        for name in ("gained", "lost", "before", "after"):
            amount = getattr(balance, name)
            figures[f"{name}_share"] = amount.share_of(balance.judged)
            figures[f"{name}_ha"] = amount.area_ha
    shares = {row["cover"]: row["share"] for row in found.table if "cover" in row and "zone" not in row}
    for cover in found.told if shares else ():
        share = sum(float(shares.get(CLASS_NAMES[value]) or 0) for value in CLASSES_OF[cover])
        figures[f"{cover.replace(' ', '_').replace('-', '_')}_share"] = share
    return figures | found.statistics
