"""How maps store their pixels."""

import numpy as np

from satquery.methods.classifier import Prediction
from satquery.methods.scores import Scores

CLOUD, NO_DATA = 254, 255  # in every uint8 map: not judged. CLOUD is its shadow too
FAINT = 253  # in a map of what is marked: too slight to count
INDEX_CLOUD, INDEX_NO_DATA = -32_767, -32_768  # the same, in the int16 map of a quantity


def mark_unjudged(
    values: np.ndarray, seen: Scores | Prediction, cloud: int = CLOUD, no_data: int = NO_DATA
) -> np.ndarray:
    """`values`, with what could not be seen marked in it."""
    if seen.cloud is not None:
        values[seen.cloud] = cloud
    values[~seen.valid] = no_data
    return values
