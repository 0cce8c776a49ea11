"""Names that say what a file holds, in letters that every system takes."""

import re
import textwrap
import unicodedata

from satquery.present.words import ground
from satquery.query.model import Query

_LONGEST = 48
_TABLES = {"covers": "land cover", "transitions": "from to"}


def subject_name(query: Query | None) -> str:
    """Such as "water-gained"."""
    if query is None:
        return "answer"
    words = [ground(query.where)] if query.where else []
    if query.index:
        words.insert(0, f"{query.measure} {index_name(query.index.layer or query.index.name, query.index.on)}")
    elif query.layer:
        words.insert(0, index_name(query.layer.name, None))
    elif query.measure in _TABLES or query.reducer.reads == "dates" or not words:
        words.insert(0, _TABLES.get(query.measure, "land cover" if query.measure == "describe" else query.measure))
    if query.measure == "net":
        words.append("change")
    plain = unicodedata.normalize("NFKD", " ".join(words).lower())
    kept = re.findall("[a-z0-9]+", "".join(letter for letter in plain if not unicodedata.combining(letter)))
    name = textwrap.wrap(" ".join(word for word in kept if word not in ("the", "that")) or "answer", _LONGEST)[0]
    return name.replace(" ", "-") + "-by-zone" * bool(query.per_zone) + "-by-date" * bool(query.per_date)


def index_name(name: str, on: str | None) -> str:
    name = re.sub("[^a-z0-9]+", "-", name.lower()).strip("-")[:_LONGEST] or "layer"  # a layer's is the user's text
    return f"{name}-change" if on == "difference" else name
