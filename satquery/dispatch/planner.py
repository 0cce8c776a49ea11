"""From a dispatch to the steps that would run."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from satquery.config import DispatchSettings
from satquery.dispatch.capabilities import NEEDS, images_needed
from satquery.dispatch.choice import obstacle, wanted_for
from satquery.dispatch.wording import pick_image
from satquery.labels import Capability
from satquery.schemas import Asset, Dispatch, Pair, Plan, Reading, Step, StepReason

_GIVES_MASK = ("grounding", "change", "change_vqa", "optical_sar")
_OWN_REASON: dict[Capability, StepReason] = {
    "vqa": "task:vqa",
    "caption": "task:caption",
    "grounding": "task:grounding",
    "change": "task:change",
    "change_vqa": "task:change_vqa",
    "optical_sar": "task:optical_sar",
}


def make_plan(
    reading: Reading,
    question: str,
    assets: Sequence[Asset],
    pair: Pair | None,
    dispatch: Dispatch,
    settings: DispatchSettings,
    *,
    forced: bool = False,
) -> Plan:
    lexical = reading.source == "lexical_fallback"
    # A rule only wins over a model that was under its threshold.
    uncertain = not reading.above_threshold or len(reading.candidates) > 1 or (lexical and bool(reading.task_probs))
    confidence = reading.confidence * (settings.lexical_discount if lexical else 1)

    wishes: dict[Capability, StepReason] = {}
    notes: list[str] = []
    if dispatch.task:
        also = [] if forced else list(_second_requests(reading, question, assets, pair, notes))
        wishes = _wishes(reading, dispatch.task, also, settings, explain=uncertain and not forced)
    elif reading.also:
        notes.append(f"Also asked for, and not run either: {', '.join(reading.also)}.")

    steps: list[Step] = []
    for capability, reason in wishes.items():
        if capability not in settings.capabilities:
            notes.append(f"The {capability} step is left out: this installation does not declare it.")
        elif len(steps) == settings.max_steps:
            notes.append(f"The {capability} step is left out: a plan has at most {settings.max_steps} steps.")
        else:
            indices = list(range(len(assets)))
            if pair and images_needed(capability) == 1:
                index, why = pick_image(question, assets, pair)
                if reason == "task:change+language_output":
                    index, why = 1 - pair.before, "it is the later one"
                indices = [index]
                notes.append(f"{capability} uses image {index + 1}: {why}.")
            step_id = f"step_{len(steps) + 1:03d}"
            steps.append(
                Step(step_id=step_id, capability=capability, asset_indices=indices, reason=reason, required=not steps)
            )

    apart = len(steps) > 1 and all(set(a.asset_indices).isdisjoint(b.asset_indices) for a, b in combinations(steps, 2))
    return Plan(
        steps=steps,
        mode="parallel_safe" if apart else "sequential",
        router_source="forced" if forced else reading.source,
        effective_confidence=confidence,
        uncertain=uncertain,
        settled=confidence >= settings.settled_at,
        notes=notes,
    )


def _second_requests(
    reading: Reading, question: str, assets: Sequence[Asset], pair: Pair | None, notes: list[str]
) -> Iterator[Capability]:
    """The further tasks that the images allow. The others are named in `notes`."""
    for task in reading.also:
        wanted = wanted_for(task, question)
        if wanted == "unsupported":
            continue
        if found := obstacle(wanted, assets, pair):
            notes.append(f"The {wanted} part of the question cannot run. {found[1]}; attach {NEEDS[wanted]}.")
        else:
            yield wanted


def _wishes(
    reading: Reading, task: Capability, also: list[Capability], settings: DispatchSettings, *, explain: bool
) -> dict[Capability, StepReason]:
    """Every step that the reading calls for, in order, each with the first reason that asks for it."""
    wishes = {task: _OWN_REASON[task]}
    words = reading.language_output
    if task == "change" and words:
        wishes["change_vqa"] = "task:change+language_output:answer"
        if "change_vqa" not in settings.capabilities:
            wishes["caption"] = "task:change+language_output"
    if reading.spatial_output and words and reading.target and not any(c in _GIVES_MASK for c in (*wishes, *also)):
        wishes["grounding"] = "aspect:spatial_output"
    for capability in also:
        wishes.setdefault(capability, "aspect:also")
    if explain and words:
        wishes.setdefault("vqa", "uncertain_route:explain")
    return wishes
