"""Images, decisions and answers as lines for a terminal."""

from collections.abc import Iterator

from satquery.cli.output import table_lines
from satquery.dispatch.series import dates_of
from satquery.present.brief import briefs, other_warnings
from satquery.present.summary import describe_asset, describe_pair
from satquery.present.table import printed_rows
from satquery.present.words import understood
from satquery.request import nearest_queries
from satquery.schemas import Asset, Decision, Report


def answer_lines(report: Report) -> Iterator[str]:
    """The figure first, then its table, how it was measured and its files."""
    for brief in briefs(report):
        yield from filter(None, (brief.headline, brief.sentence, brief.caution and f"Caution   {brief.caution}"))
        yield ""
    results = [report.results[index] for index in report.plan.shown]
    for result in results:
        if table := printed_rows(result) or result.histogram:
            yield from [understood(result.query)] if result.query and len(results) > 1 else []
            yield from (*table_lines(table), "")
    yield from ["How this was measured"] * any(result.status == "ok" for result in results)
    lines = list(decision_lines(report))
    lines += [f"Method    {result.method}" for result in results if result.status == "ok"]
    lines += [f"Detail    {' '.join(result.account)}" for result in results if result.account]
    lines += [f"Warning   {warning}" for result in results for warning in other_warnings(result)]
    files = [*(result.files for result in results), report.files]
    lines += [f"File      {path}" for each in files for path in each.values()]
    yield from dict.fromkeys(lines)


def nearest_lines(decision: Decision) -> Iterator[str]:
    if queries := nearest_queries(decision):
        yield f"Add --nearest to answer this instead: {'; '.join(map(understood, queries))}."


def _query_lines(decision: Decision) -> Iterator[str]:
    if decision.amends is not None:
        yield f"Follows   {decision.amends or 'the earlier query'}"
    queries = [step.asked or step.query for step in decision.plan.shown.values()] or [decision.query]
    yield from dict.fromkeys(f"Understood as: {understood(query)}" for query in queries if query)
    if unread := dict.fromkeys(words for query in queries if query for words in query.unread):
        yield "Not read  " + ", ".join(f'"{words}"' for words in unread)


def asset_lines(asset: Asset) -> Iterator[str]:
    yield f"{asset.name}: {describe_asset(asset)}"
    yield f"  {asset.width} × {asset.height} pixels, {asset.valid_share:.0%} valid; bands {', '.join(asset.bands)}"
    yield from (f"  {field}: {why}" for field, why in asset.evidence.items())
    yield from (f"  warning: {warning}" for warning in asset.warnings)


def decision_lines(decision: Decision) -> Iterator[str]:
    reading, dispatch, plan = decision.reading, decision.dispatch, decision.plan
    reader = f"rule {reading.fallback_rule}" if reading.fallback_rule else "the model"
    doubt = f"; unsure ({' or '.join(reading.candidates)})" if plan.uncertain else ""
    if reading.source == "query":
        yield f"Reading   {reading.task}, from the given query"
    else:
        yield f"Reading   {reading.task}, confidence {reading.confidence:.2f}, by {reader}{doubt}"
    if reading.target:
        yield f"Target    {reading.target}"
    yield from _query_lines(decision)
    for number, asset in enumerate(decision.assets, 1):
        yield f"Image {number}   {asset.name}: {describe_asset(asset)}"
        if origin := asset.evidence.get("origin"):
            yield f"          {origin}"
    if decision.reference:
        yield f"Reference {decision.reference}"
    if decision.pair:
        yield f"Pair      {describe_pair(decision.pair, decision.assets)}"
    yield f"Dispatch  {dispatch.wanted} -> {dispatch.task or 'nothing'} ({dispatch.rule}). {dispatch.reason}"
    if dispatch.remedy:
        yield f"Remedy    {dispatch.remedy}"
    for step in plan.shown.values():
        images = dates_of(step, decision.assets) or "image " + " and ".join(str(n + 1) for n in step.asset_indices)
        why = "" if step.obstacle == plan.steps[0].obstacle else f". {step.obstacle}"  # Dispatch gives the first's
        yield f"{step.step_id}  {step.capability} on {images}" + (f": will not run{why}" if step.obstacle else "")
    yield from (f"Note      {note}" for note in plan.notes)
    of_images = [f"{asset.name}: {warning}" for asset in decision.assets for warning in asset.warnings]
    yield from (f"Warning   {warning}" for warning in (*reading.warnings, *of_images, *dispatch.warnings))
