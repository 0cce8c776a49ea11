"""Whether a stricter threshold, or training without near twins, keeps unseen capability questions from running."""

import argparse

import numpy as np

from satquery.config import load_config
from satquery.corpus.rows import load_corpus
from satquery.corpus.study_format import BATCHES
from satquery.progress import quiet
from satquery.training.study import protocol
from satquery.training.study.catalogue import CATALOGUE
from satquery.training.study.pool import draw, is_action, leave_out
from satquery.training.study.report import rates
from satquery.training.study.runs import Trial, run_trial


def main() -> None:
    entries = {entry.name: entry for entry in CATALOGUE}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=entries, default=["e5_mlp", "minilm_finetuned"])
    names = parser.parse_args().models

    config = load_config()
    pool, holdout = draw(load_corpus(batches=BATCHES), protocol.FULL)
    train, unseen = leave_out(pool, protocol.CAPABILITY)
    requests = [row for row in holdout if is_action(row)]
    twinned = {row.group for row in unseen}
    lessons = {"with twins": train, "without twins": [row for row in train if row.group not in twinned]}

    print(f"{len(unseen)} capability questions, {len(requests)} requests")
    for name in names:
        for title, rows in lessons.items():
            for seed in protocol.CAPABILITY_SEEDS:
                trial = Trial(title, rows, [*unseen, *requests], seed)
                scores = run_trial(entries[name], trial, config, None, quiet).scores["stripped"]
                usual = rates(trial.test, scores)
                asked, wanted = (np.array([scores[row.id] for row in part]) for part in (unseen, requests))
                # Set on the scored questions themselves, so no real threshold can do better.
                strict = np.quantile(asked, 1 - protocol.FALSE_ACTION_GOAL, method="higher")
                print(
                    f"{name}, {title}, seed {seed}: runs {usual['false_actions']:.0%} of them "
                    f"and {usual['recall']:.0%} of requests; "
                    f"at the goal, {np.mean(wanted > strict):.0%} of requests",
                    flush=True,
                )


if __name__ == "__main__":
    main()
