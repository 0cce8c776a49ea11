"""The correction to a method's score that satisfies the marks and changes the rest of its map least.

It is a kernel machine with a squared hinge loss, whose offset is the method's own score. Random pixels, the anchors,
resist being turned over, unless they look just like the marks that the method got wrong.
"""

from dataclasses import dataclass

import numpy as np

from satquery.methods.teaching.likeness import Kernel

_RIDGE = 0.05
_BIAS = 0.3  # the part of the kernel that all pixels share
_LEAST_SAY = 0.3  # of the method's score
_TURNED = 50  # as `Trust.hold`, for the anchors that side with the marks
_ROUNDS = 20


@dataclass(frozen=True)
class Trust:
    say: float  # what the method's score counts for, until marks contradict it
    hold: float  # what all the anchors together weigh, in marks
    shaken: float = 12  # how fast an anchor lets go as it is doubted
    outweighed: float = np.inf  # by this many marks of each kind, the anchors are no longer needed


MEASURED, GUESSED = Trust(say=1, hold=400), Trust(say=_LEAST_SAY, hold=5, outweighed=10)
LEARNED = Trust(say=1, hold=10)  # the cover network's errors come in whole fields, which a mark should turn
UNKNOWN = Trust(say=_LEAST_SAY, hold=3, shaken=0)  # no method looks for it, so a miss says nothing


@dataclass(frozen=True)
class Correction:
    weights: np.ndarray  # one for each centre
    bias: float
    says: tuple[float, float]  # of the method's score where it is no, and where it is yes

    def scores(self, own: np.ndarray, summed: np.ndarray) -> np.ndarray:
        return own * np.where(own > 0, np.float32(self.says[1]), np.float32(self.says[0])) + summed + self.bias


def fit(kernel: Kernel, centres: np.ndarray, own: np.ndarray, labels: np.ndarray, trust: Trust) -> Correction:
    """`kernel` is from each centre to the marks and then the anchors, and `own` the method's score at the same.

    `centres` are the numbers of some marks. A label is 1 for yes, -1 for no, and 0 for a mark that does not say.
    """
    count, yes, no = len(labels), int((labels > 0).sum()), int((labels < 0).sum())
    said = labels[centres]
    wrong = (own[centres] * said < 0) * kernel.votes
    # Yes marks that the method missed weaken its noes, and the other way round.
    missed = np.array([wrong[said == way].sum() / (np.sum(said == way) + 6) for way in (1, -1)])
    says = _LEAST_SAY + (trust.say - _LEAST_SAY) * np.exp(-1.5 * missed)
    bias = _BIAS * bool(yes and no)  # marks of one kind would move every pixel
    start, design = own * says[(own > 0).astype(int)], kernel.whole.T + bias

    doubt = _doubt(kernel.looks[:, count:], said[:, None] * np.sign(own[count:]), wrong)
    turned = doubt > 0.5
    hold = trust.hold * max(1 - min(yes, no) / trust.outweighed, 0)
    holds = np.where(turned, _TURNED, hold * np.exp(-trust.shaken * doubt)) / max(len(doubt), 1)
    signs = np.concatenate([labels, np.sign(own[count:]) * np.where(turned, -1, 1)])
    costs = np.concatenate([labels != 0, holds])

    def solved(lean: float) -> np.ndarray:
        margins = np.concatenate([1 - labels * lean, np.where(turned, 0.5, np.abs(start[count:]).clip(None, 1))])
        return _hinged(design, design[centres], signs, margins - signs * start, costs)

    weights = solved(0)
    if yes and no and len(own) > count:
        # People mark about as many yeses as noes, however rare the thing is, which would swell it.
        share = np.clip(np.mean((start + design @ weights)[count:] > 0), 0.02, 0.98)
        excess = np.log(yes / no) - np.log(share / (1 - share))
        weights = solved(np.clip(0.2 * excess, -0.6, 0.6) * min(yes / 20, no / 20, 1))
    return Correction(weights, float(bias * weights.sum()), (says[0], says[1]))


def _doubt(looks: np.ndarray, stance: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each anchor: near 1 if it looks just like marks that contradict it, and unlike any that agree.

    So a lake of its own colour follows a click, while a speck that looks like all the land does not take the land.
    """
    against = wrong @ (looks**3 * (stance < 0))
    return against / (against + 10 * (looks**2 * (stance > 0)).sum(axis=0) + 0.3)


def _hinged(
    kernel: np.ndarray, among: np.ndarray, signs: np.ndarray, needs: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """Newton's method: least squares on the points that fall short, until they are the same ones."""
    values, vectors = np.linalg.eigh((among + among.T) / 2)
    penalty = (vectors * (_RIDGE * values.clip(0) + 1e-5)) @ vectors.T
    short = needs > 0
    for turn in range(_ROUNDS):
        weighed = kernel[short].T * costs[short]
        weights = np.linalg.solve(weighed @ kernel[short] + penalty, weighed @ (needs * signs)[short])
        still = needs > signs * (kernel @ weights)
        if turn >= _ROUNDS // 2:  # full steps can go round in a circle
            still |= short
        if (still == short).all():
            break
        short = still
    return weights
