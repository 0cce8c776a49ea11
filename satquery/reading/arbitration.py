"""Choosing between the model and the rules, and repairing heads that disagree with the task."""

from typing import TYPE_CHECKING, Any

from satquery.labels import FLAGS, Task
from satquery.reading.artifact import ConfidenceCalibration
from satquery.reading.lexical import Verdict, apply_rules, guess_target
from satquery.schemas import Reading

if TYPE_CHECKING:
    from satquery.reading.learned import Opinion

FOREIGN_CONFIDENCE = 0.3
FOREIGN_WARNING = "The question does not look like English, the only language read here; ask it in English."

# task → field → the value that the task implies
_IMPLIED: dict[Task, dict[str, Any]] = {
    "change": {"temporal": True},
    "grounding": {"spatial_output": True},
    "optical_sar": {"modality": "optical_sar"},
    "unsupported": dict.fromkeys(FLAGS, False),
}


def arbitrate(
    text: str, opinion: "Opinion | None", calibration: ConfidenceCalibration, *, foreign: bool, warnings: list[str]
) -> Reading:
    verdict = apply_rules(text)
    if opinion is None or _rules_win(verdict, max(opinion.probs.values()), calibration):
        fields = _from_rules(verdict, text)
    else:
        fields = _from_model(opinion, verdict, text)
    task, probs = fields["task"], opinion.probs if opinion else {}

    repairs = []
    for name, value in _IMPLIED.get(task, {}).items():
        if fields[name] != value:
            fields[name] = value
            repairs.append(f"{task}:{name}={str(value).lower()}")
    if foreign:
        # The model's confidence means nothing on a language that it was not calibrated on.
        fields["confidence"] = min(fields["confidence"], FOREIGN_CONFIDENCE)
        repairs.append("not_english:confidence")
        warnings = [*warnings, FOREIGN_WARNING]
    if task == "unsupported":
        fields |= {"also": [], "target": None}

    others = [t for t in probs if t != task and probs[t] >= calibration.candidate_floor and t not in fields["also"]]
    return Reading(
        **fields,
        above_threshold=fields["confidence"] >= calibration.threshold and not foreign,
        threshold=calibration.threshold,
        task_probs=probs,
        matched_terms=verdict.terms,
        repairs=repairs,
        candidates=[task, *sorted(others, key=probs.__getitem__, reverse=True)],
        warnings=warnings,
    )


def _rules_win(verdict: Verdict, confidence: float, calibration: ConfidenceCalibration) -> bool:
    allowed = calibration.fallback_rules is None or verdict.rule in calibration.fallback_rules
    return allowed and confidence < calibration.threshold and verdict.confidence >= confidence


def _from_rules(verdict: Verdict, text: str) -> dict[str, Any]:
    return {
        "task": verdict.task,
        "modality": "optical_sar" if verdict.task == "optical_sar" else verdict.modality,
        "temporal": verdict.task == "change",
        "spatial_output": verdict.spatial,
        "language_output": verdict.task not in ("grounding", "unsupported"),
        "confidence": verdict.confidence,
        "source": "lexical_fallback",
        "fallback_rule": verdict.rule,
        "capability_question": verdict.rule == "capability",
        "also": [],
        "target": guess_target(text),
    }


def _from_model(opinion: "Opinion", verdict: Verdict, text: str) -> dict[str, Any]:
    task = max(opinion.probs, key=opinion.probs.__getitem__)
    about_tool = verdict.rule == "capability" if opinion.capability_question is None else opinion.capability_question
    return opinion.flags | {
        "task": task,
        "modality": opinion.modality,
        "confidence": opinion.probs[task],
        "source": "learned",
        "capability_question": about_tool and task == "unsupported",
        "also": [other for other in opinion.also if other != task],
        "target": opinion.target if opinion.has_target_head else guess_target(text),
    }
