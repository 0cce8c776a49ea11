"""Which rows the study uses, and how it divides them."""

from collections.abc import Sequence

from sklearn.model_selection import StratifiedGroupKFold

from satquery.corpus.rows import Row, by_group
from satquery.corpus.splits import audit, shuffle
from satquery.training.study.protocol import CAPABILITY, HOLDOUT_SHARE, SEED, StudySize

Division = tuple[list[Row], list[Row]]  # the rows to train on, and the rows to score


def is_action(row: Row) -> bool:
    return row.task != "unsupported"


def family_of(row: Row) -> str:
    """A capability question filed under another family must still leave with its own kind."""
    return CAPABILITY if row.capability_question else row.family


def draw(rows: Sequence[Row], scale: StudySize) -> Division:
    """The pool and the holdout: whole groups in a hashed order, with pairs drawn first so that there are enough."""
    groups = by_group(rows)
    order = [groups[name] for name in shuffle(list(groups), SEED)]
    paired = [group for group in order if any(row.sibling for row in group)]
    single = [group for group in order if not any(row.sibling for row in group)]

    def take(ratio: float) -> list[Row]:
        taken: list[Row] = []
        while paired and sum(bool(row.sibling) for row in taken) < scale.pairs * ratio:
            taken += paired.pop()
        while single and len(taken) < scale.rows * ratio:
            taken += single.pop()
        return sorted(taken, key=lambda row: row.id)

    pool, holdout = take(1), take(HOLDOUT_SHARE / (1 - HOLDOUT_SHARE))
    audit({"pool": pool, "holdout": holdout})
    return pool, holdout


def folds(pool: Sequence[Row], count: int) -> list[Division]:
    strata = [2 if row.capability_question else int(is_action(row)) for row in pool]
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=SEED)
    divisions = splitter.split(strata, strata, [row.group for row in pool])
    return [([pool[i] for i in train], [pool[i] for i in test]) for train, test in divisions]


def leave_out(pool: Sequence[Row], family: str) -> Division:
    return [row for row in pool if family_of(row) != family], [row for row in pool if family_of(row) == family]
