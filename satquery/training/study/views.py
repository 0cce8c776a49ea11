"""The three ways that a question is shown to a model."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import combinations, takewhile
from typing import Any

from satquery.errors import SatQueryError


def natural(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def stripped(text: str) -> str:
    """As dictation gives it: "what's" stays one word, and "sea-ice" becomes two."""
    joined = natural(text).replace("'", "").replace("’", "")
    return " ".join("".join(" " if _is_mark(c) else c for c in joined).split())


def trailing(text: str) -> str:
    ending = "".join(takewhile(_is_mark, reversed(natural(text))))
    return stripped(text) + ending[::-1]


VIEWS: dict[str, Callable[[str], str]] = {"full": natural, "trailing": trailing, "stripped": stripped}


def require_distinct_views(tokenize: Callable[[str], Any], texts: Sequence[str]) -> None:
    """A tokenizer that drops punctuation would pass the stress test without taking it."""
    for (one, first), (other, second) in combinations(VIEWS.items(), 2):
        if all(tokenize(first(text)) == tokenize(second(text)) for text in texts):
            raise SatQueryError(
                "analysis_stopped",
                f"The {one} and {other} views give the same tokens, so the punctuation test would measure nothing; "
                "use a tokenizer and rows that keep punctuation.",
            )


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("P")
