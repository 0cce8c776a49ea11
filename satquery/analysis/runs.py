"""Working on a map's stretches of one value along a row, which are far fewer than its pixels."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def groups(count: int, one: np.ndarray, other: np.ndarray) -> tuple[int, np.ndarray]:
    """How many groups these links make of `count` members, and each member's. They go by their first members."""
    links = sparse.coo_array((np.ones(len(one)), (one, other)), shape=(count, count))
    return connected_components(links, directed=False)


def spans(start: np.ndarray, length: np.ndarray) -> np.ndarray:
    """Every place in each span."""
    return (start - length.cumsum() + length).repeat(length) + np.arange(length.sum())
