"""The legend's line for the features that an answer counts. Pages need it without loading the engine."""

from satquery.present.names import features_words
from satquery.schemas import Result

FEATURE_COLOUR = "#ff1f5a"


def feature_key(result: Result) -> str | None:
    """What the colour stands for, if the map has it."""
    query = result.query
    if not (query and query.layer and "geopackage" in result.files):
        return None
    return f"{features_words(query.layer)}, {'where measured' if query.measure == 'length' else 'counted'}"
