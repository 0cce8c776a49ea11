"""Land cover from an optical and a radar image together."""

from dataclasses import replace

import numpy as np

from satquery.dispatch.needs import RADAR_COVERS
from satquery.methods.classifier import NO, WATER, Classifier, Prediction
from satquery.sources.grid import Grid

SEEN_BY = ("seen by both", "seen by optical only", "seen by radar only", "filled in by radar under cloud or gaps")
BOTH, OPTICAL_ONLY, RADAR_ONLY, RADAR_FILLED = range(len(SEEN_BY))
_RADAR_WEIGHT = 0.5
_RADAR_REACH = 2  # units of score: radar settles what the optical leaves in doubt, and never overrules a clear view


class Fusion(Classifier):
    def __init__(self, optical: Classifier, radar: Classifier) -> None:
        self._optical, self._radar = optical, radar
        seen, echoed = optical.card, radar.card
        self._weighed = [cover for cover in RADAR_COVERS if cover != "land" and cover not in echoed.lacks]
        methods = {
            cover: f"{seen.methods.get(cover, seen.method)}, weighed with {by}" for cover, by in echoed.methods.items()
        }
        self.card = replace(
            seen,
            method=f"{seen.method}, weighed with {echoed.method}",
            methods={**seen.methods, **methods},
            # Radar settles the optical image's doubts about water.
            caveats=dict(echoed.caveats) | {cover: why for cover, why in seen.caveats.items() if cover != "water"},
            warnings=[*seen.warnings, *echoed.warnings],
        )

    def predict(self, window: Grid) -> Prediction:
        return self.weigh(*self.by_sensor(window))

    def by_sensor(self, window: Grid) -> tuple[Prediction, Prediction]:
        return self._optical.predict(window), self._radar.predict(window)

    def weigh(self, seen: Prediction, echoed: Prediction) -> Prediction:
        blind, both = _blind(seen), seen
        for cover in self._weighed:
            echo = np.where(echoed.valid, np.clip(echoed.margin(cover), -_RADAR_REACH, _RADAR_REACH), 0)
            both = both.plus(cover, _RADAR_WEIGHT * echo)
        logits = {
            value: np.where(blind, echoed.logits.get(value, NO), both.logits.get(value, NO))
            for value in {**both.logits, **echoed.logits}
        }
        return Prediction(logits, seen.valid | echoed.valid, None if seen.cloud is None else seen.cloud & ~echoed.valid)


def seen_by(classes: np.ndarray, seen: Prediction, echoed: Prediction) -> np.ndarray:
    """For water and built-up land, an index into SEEN_BY."""
    optical, radar = (
        np.where(classes == WATER, each.margin("water"), each.margin("built-up")) for each in (seen, echoed)
    )
    radar = np.where(echoed.valid, radar, 0)
    cases = [_blind(seen), (optical > 0) & (radar > 0), optical > radar]
    return np.select(cases, [RADAR_FILLED, BOTH, OPTICAL_ONLY], RADAR_ONLY).astype(np.uint8)


def _blind(seen: Prediction) -> np.ndarray:
    return ~seen.valid if seen.cloud is None else ~seen.valid | seen.cloud
