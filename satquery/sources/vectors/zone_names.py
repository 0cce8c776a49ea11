"""Which features are one zone, and a name for each zone that no other has."""

from collections.abc import Hashable, Sequence
from itertools import count

from satquery.query.names import name_key
from satquery.sources.vectors.zone_fields import Texts, has_parent_level, id_field, is_grouping, larger_units


def zone_names(texts: Texts, field: str | None, length: int) -> list[str]:
    """A name for each of `length` features. Those that get the same name are one zone."""
    names = [""] * length if field is None else _told_apart(texts, field)
    taken = set(map(name_key, names))
    spare = (name for number in count(1) if name_key(name := f"Zone {number}") not in taken)
    return [name or next(spare) for name in names]


def _told_apart(texts: Texts, field: str) -> list[str]:
    """Features of one name are different places, unless the file shows that they are one."""
    names, ids = list(texts[field]), id_field(texts, field)
    homes = [texts[each] for each in larger_units(texts, field)]
    name_is_enough = is_grouping(texts, field) or has_parent_level(texts, field)
    places: dict[str, dict[Hashable, list[int]]] = {}
    for row, name in enumerate(names):
        own = (ids and texts[ids][row]) or name_is_enough or (row,)
        places.setdefault(name, {}).setdefault((own, *(home[row] for home in homes)), []).append(row)

    taken = set(names)
    for name, namesakes in places.items():
        if name and len(namesakes) > 1:
            firsts = [rows[0] for rows in namesakes.values()]
            told = _qualified(name, firsts, [*homes, texts[ids]] if ids else homes, taken)
            taken.update(told)
            for rows, full in zip(namesakes.values(), told, strict=True):
                for row in rows:
                    names[row] = full
    return names


def _qualified(name: str, rows: Sequence[int], columns: Sequence[list[str]], taken: set[str]) -> list[str]:
    """By the first column in which they all differ, or else by number."""
    for column in columns:
        told = [f"{name} ({column[row]})" for row in rows if column[row]]
        if len(set(told) - taken) == len(rows):
            return told
    numbered = (full for number in count(1) if (full := f"{name} ({number})") not in taken)
    return [next(numbered) for _ in rows]
