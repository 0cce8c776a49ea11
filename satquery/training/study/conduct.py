"""The study from start to finish."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from satquery.config import Config
from satquery.corpus.rows import Row, corpus_hash
from satquery.corpus.study_format import FORMAT_VERSION
from satquery.progress import Progress, quiet
from satquery.training.study import protocol, report
from satquery.training.study.catalogue import CATALOGUE, Entry
from satquery.training.study.cost import measure_costs
from satquery.training.study.pool import draw, folds, leave_out
from satquery.training.study.protocol import CAPABILITY, CAPABILITY_SEEDS, OTHER_FAMILIES, SEED, StudySize
from satquery.training.study.runs import Outcome, Trial, code_digest, load_or_compute, path_for, recipe_of, run_trial
from satquery.training.study.views import VIEWS, stripped

_COST_EFFORT = 40


def fold_trials(pool: Sequence[Row], count: int) -> list[Trial]:
    return [
        Trial(f"fold {index + 1} of {count}", train, test, SEED + index, tuple(VIEWS), keep_model=index == 0)
        for index, (train, test) in enumerate(folds(pool, count))
    ]


def capability_trials(pool: Sequence[Row]) -> list[Trial]:
    train, test = leave_out(pool, CAPABILITY)
    return [Trial(f"without capability questions, seed {seed}", train, test, seed) for seed in CAPABILITY_SEEDS]


def family_trials(pool: Sequence[Row]) -> dict[str, Trial]:
    trials = {family: Trial(f"without {family}", *leave_out(pool, family), SEED) for family in OTHER_FAMILIES}
    return {family: trial for family, trial in trials.items() if trial.test}


class Study:
    def __init__(self, corpus: Sequence[Row], config: Config, scale: StudySize, progress: Progress = quiet) -> None:
        self.corpus, self.config, self.scale, self.progress = corpus, config, scale, progress
        self.pool, self.holdout = draw(corpus, scale)
        self.folds, self.capability = fold_trials(self.pool, scale.folds), capability_trials(self.pool)
        self.families = family_trials(self.pool)
        self.sizes: dict[str, list[Entry]] = defaultdict(list)
        for entry in CATALOGUE:
            self.sizes[entry.architecture].append(entry)
            recipe_of(entry, config)  # hash the code as it was imported, not as it may be an hour from now
        self.models: dict[str, dict[str, Any]] = {}
        self._outcomes: dict[str, list[Outcome]] = defaultdict(list)
        self._done, self._effort = 0.0, self._most_effort()

    def run(self) -> dict[str, Any]:
        for entries in self.sizes.values():
            for entry in entries:
                self.models[entry.name] = self._measure(entry)
            if (best := self._best(entries)).other_families:
                runs = zip(self.families, self._run(best, self.families.values()), strict=True)
                self.models[best.name]["families_left_out"] = {name: report.family_report(*run) for name, run in runs}
        chosen = self._best(CATALOGUE)
        (final,) = self._run(chosen, [Trial("the holdout", self.pool, self.holdout, SEED)])
        for name, cost in self._costs().items():
            self.models[name] |= {"cost": cost, "cpu_seconds": sum(o.cpu_seconds for o in self._outcomes[name])}
        self.progress(1, "Done")
        holdout = report.describe_rows(self.holdout) | {"model": chosen.name, "scores": report.holdout_report(*final)}
        return report.round_floats(self._heading() | {"holdout": holdout, "models": self.models})

    def _measure(self, entry: Entry) -> dict[str, Any]:
        return {
            "title": entry.title,
            "kind": entry.kind,
            "architecture": entry.architecture,
            **report.fold_report(self._run(entry, self.folds)),
            "capability_left_out": report.capability_report(self._run(entry, self.capability)),
            "families_left_out": {},
        }

    def _best(self, entries: Iterable[Entry]) -> Entry:
        return max(entries, key=lambda entry: self.models[entry.name]["cross_validation"]["pr_auc"]["mean"])

    def _run(self, entry: Entry, trials: Iterable[Trial]) -> report.Runs:
        runs = []
        for trial in trials:
            step = self._step(entry.effort, f"{entry.title}, {trial.title}")
            runs.append((trial, run_trial(entry, trial, self.config, self.scale.epochs, step)))
        self._outcomes[entry.name] += [outcome for _, outcome in runs]
        return runs

    def _costs(self) -> dict[str, Any]:
        models = {name: path for name, outcomes in self._outcomes.items() if (path := outcomes[0].model)}
        texts = [stripped(row.text) for row in self.folds[0].test[: self.scale.timed_questions]]
        names = [path.name for path in models.values()]
        return load_or_compute(
            path_for("costs", names, texts, report.describe_machine(), code_digest("study.cost")),
            lambda: measure_costs(models, texts, self._step(_COST_EFFORT, "Costs")),
            lambda record: record.keys() == models.keys(),
        )

    def _step(self, effort: float, title: str) -> Progress:
        start = self._done
        self._done += effort
        self.progress(start / self._effort, title)
        return lambda share, _: self.progress((start + share * effort) / self._effort, title)

    def _most_effort(self) -> float:
        """The winners are not known yet, so the dearest are assumed."""
        each = sum(entry.effort for entry in CATALOGUE) * (len(self.folds) + len(self.capability))
        best = sum(max(entry.effort * entry.other_families for entry in entries) for entries in self.sizes.values())
        return each + best * len(self.families) + max(entry.effort for entry in CATALOGUE) + _COST_EFFORT

    def _heading(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "corpus_hash": corpus_hash(self.corpus),
            "quick": self.scale != protocol.FULL,
            "protocol": {
                "folds": self.scale.folds,
                "capability_seeds": CAPABILITY_SEEDS,
                "families": list(self.families),
                "threshold": protocol.THRESHOLD,
                "precision_goal": protocol.PRECISION_GOAL,
                "false_action_goal": protocol.FALSE_ACTION_GOAL,
            },
            "settings": {
                name: getattr(self.config, name).model_dump(exclude={"seeds"})
                for name in ("encoder", "frozen", "finetuned")
            },
            "machine": report.describe_machine(),
            "pool": report.describe_rows(self.pool),
        }
