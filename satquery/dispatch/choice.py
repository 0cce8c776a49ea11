"""The dispatch table. The first row that applies decides."""

from collections.abc import Sequence

from satquery.dispatch.about import abilities
from satquery.dispatch.capabilities import ABILITIES, NEEDS, TITLES, images_needed
from satquery.dispatch.images import is_one_observation
from satquery.dispatch.reference import against_reference, with_reference
from satquery.dispatch.stand_ins import as_change, seen_on_one_image
from satquery.labels import Capability, Relation, Task, Wanted
from satquery.query.model import Query
from satquery.query.tasks import task_of, wanted_for
from satquery.query.tree import images_named
from satquery.schemas import Asset, Dispatch, DispatchRule, Pair, Reading

_TASK_FOR_RELATION: dict[Relation, Task] = {"temporal": "change", "cross_modal": "optical_sar"}
_KIND = {"optical": "optical", "sar": "radar"}


def wanted_by(query: Query, reading: Reading, images: int, *, first: bool = True) -> Wanted:
    fusing = reading.task == "optical_sar" if first else "optical_sar" in (reading.task, *reading.also)
    if images == 1 and (single := seen_on_one_image(query, task_is_change=reading.task == "change")):
        query = single
    return wanted_for(task_of(query, "optical_sar" if fusing else None), query)


def wanted_on(
    query: Query, reading: Reading, assets: Sequence[Asset], pair: Pair | None, reference: bool, *, first: bool = True
) -> Wanted:
    """With a reference map for its earlier date, a change is a question about the one date that is attached."""
    wanted = wanted_by(query, reading, len(assets), first=first)
    if wanted == "optical_sar" or not (usual := with_reference(query, assets, pair, reference)):
        return wanted
    return "optical_sar" if pair else "grounding" if usual.measure == "map" else "vqa"


def obstacle(task: Capability, assets: Sequence[Asset], pair: Pair | None) -> tuple[DispatchRule, str] | None:
    """Why `task` cannot run as asked on these images. An image of unknown kind is never an obstacle."""
    if images_needed(task) == 1:
        return None
    if pair is None:
        return "needs_pair", f"It takes two images to {ABILITIES[task]}, and only one is attached"
    if pair.relation == "disjoint":
        return "no_overlap", "The two images show different places"
    kinds = {asset.modality for asset in assets}
    if task != "optical_sar" and kinds == {"optical", "sar"}:
        return "pair_is_cross_modal", "One image is optical and the other radar, so their pixels cannot be compared"
    if task == "optical_sar" and kinds in ({"optical"}, {"sar"}):
        return "needs_both_sensors", f"Both images are {_KIND[kinds.pop()]}, so there is no second sensor to combine"
    return None


def dispatch(
    reading: Reading,
    query: Query | None,
    assets: Sequence[Asset],
    pair: Pair | None,
    declared: Sequence[Capability],
    force_task: Capability | None = None,
    *,
    reference: bool = False,
) -> Dispatch:
    """`query` is the first request's, or None if the question holds no request."""
    wanted = force_task or (wanted_on(query, reading, assets, pair, reference) if query else "unsupported")

    def refuse(rule: DispatchRule, reason: str, remedy: str | None = None) -> Dispatch:
        return Dispatch(wanted=wanted, task=None, rule=rule, reason=reason, remedy=remedy)

    def run(task: Capability, rule: DispatchRule, reason: str, remedy: str | None = None) -> Dispatch:
        if task not in declared:
            missing = f"This installation is not set up to {ABILITIES[task]}."
            enable = f"Its host can add “{TITLES[task]}” to dispatch.capabilities in the config."
            return refuse("no_available_specialist", missing, remedy or enable)
        warnings = _warnings(task, assets, pair)
        return Dispatch(
            wanted=wanted,
            task=task,
            substituted=task != wanted,
            rule=rule,
            reason=reason,
            remedy=remedy,
            warnings=warnings,
        )

    if wanted == "unsupported":
        if reading.capability_question:
            return refuse("capability_question", abilities(declared))
        remedy = "Ask what is in an image, where something is, or what changed."
        return refuse("task_unsupported", "This does not read as a request about imagery.", remedy)
    supply = f"Attach {NEEDS[wanted]}."
    if not assets:
        return refuse("zero_assets", "No image is attached yet.", supply)

    if found := obstacle(wanted, assets, pair):
        rule, cause = found
        if force_task:
            return refuse("forced_mismatch", f"{cause}; a forced task is never substituted.", supply)
        if rule == "no_overlap":
            return refuse(rule, f"{cause}, so there is no shared ground to compare.", supply)
        if rule == "pair_is_cross_modal":
            remedy = "Attach two dates from the same kind of sensor."
            instead = (
                "what they show together is mapped"
                if is_one_observation(pair)
                else "the water that each one sees is compared"
            )
            return run("optical_sar", rule, f"{cause}; {instead} instead.", remedy)
        remedy = _remedy(wanted, assets, map_helps=bool(query and against_reference(query)))
        return run("vqa", rule, f"{cause}; the question is answered from one image instead.", remedy)
    if query and reference and wanted != "caption" and with_reference(query, assets, pair, reference):
        return run(wanted, "as_asked", "The reference map stands for the earlier date, as the ground's usual state.")

    known = all(asset.modality in _KIND for asset in assets)
    # A question that singles out one image has settled the matter itself.
    settles = _TASK_FOR_RELATION.get(pair.relation) if pair and known and query and not images_named(query) else None
    if query and not force_task and images_needed(wanted) == 1 and settles and settles in reading.candidates:
        task = wanted_for(settles, as_change(query, in_words=False))
        if task != "unsupported":
            reason = f"The question can be read two ways, and this pair suits the one that is to {ABILITIES[task]}."
            return run(task, "pair_breaks_tie", reason, "Attach one image only, or choose the task yourself.")
    if query and not force_task and wanted != wanted_by(query, reading, 2):
        return run(wanted, "as_asked", "One image shows no change, so this is about the ground as it is on that date.")
    if _warnings(wanted, assets, pair):
        return run(wanted, "as_asked", "It runs as asked, but the images may not suit it.")
    if len(assets) > images_needed(wanted):
        return run(wanted, "as_asked", "It runs as asked, on one of the two images.")
    return run(wanted, "as_asked", f"It runs as asked, on {'both images' if pair else 'the image'}.")


def _remedy(wanted: Capability, assets: Sequence[Asset], *, map_helps: bool) -> str:
    if wanted != "optical_sar":
        usual = ", or a reference map of how the ground usually is" * map_helps
        return f"Add a second image of the same place from another date{usual}."
    missing = {"optical": "a radar (SAR) image", "sar": "an optical image"}.get(assets[0].modality)
    if missing is None:
        return f"Attach {NEEDS[wanted]}."
    return f"{'Add' if len(assets) == 1 else 'Replace one image with'} {missing} of the same place."


def _warnings(task: Capability, assets: Sequence[Asset], pair: Pair | None) -> list[str]:
    if pair is None or images_needed(task) == 1:
        return []
    warnings = list(pair.warnings)
    for number, asset in enumerate(assets, 1):
        if asset.modality == "unknown":
            warnings.append(
                f"The sensor of image {number} is unknown, so the task runs as asked; set it if you know it."
            )
        elif asset.modality == "other" and len({each.units for each in assets}) > 1:
            warnings.append(f"Image {number} looks like a class map or an index, not imagery; the task runs as asked.")
    if task == "optical_sar" and all(asset.units == "picture" for asset in assets):
        warnings.append("Both images are plain pictures, with no calibrated radar values; the result is a rough one.")
    return warnings
