"""The study's fixed choices. Imports nothing heavy, so that the command line starts quickly."""

from dataclasses import dataclass

SEED = 42
CAPABILITY = "capability_question"
CAPABILITY_SEEDS = (17, 41, 7)
OTHER_FAMILIES = ("polite_request", "modal_request", "first_person_request", "reordered_target", "question")
HOLDOUT_SHARE = 0.18
THRESHOLD = 0.5
PRECISION_GOAL = 0.95
FALSE_ACTION_GOAL = 0.15


@dataclass(frozen=True)
class StudySize:
    rows: int  # in the pool
    pairs: int  # capability questions in the pool that have their request beside them
    folds: int
    epochs: int | None  # None leaves each model its own
    timed_questions: int


FULL = StudySize(rows=2500, pairs=150, folds=5, epochs=None, timed_questions=300)
QUICK = StudySize(rows=60, pairs=6, folds=2, epochs=1, timed_questions=4)
