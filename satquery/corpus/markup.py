"""The query corpus: questions with their meaningful words marked. See docs/reader.md."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from satquery.locations import QUERY_CORPUS
from satquery.query.names import words_in
from satquery.reading.question import clean_question
from satquery.reading.tags import ASKS, Parse, parse_marks
from satquery.tables.faults import unreadable

REQUEST_BREAK = " || "


@dataclass(frozen=True)
class MarkedQuestion:
    """One question, which is usually one request."""

    requests: tuple[Parse, ...]

    @property
    def text(self) -> str:
        return " ".join(request.text for request in self.requests)


def parse_marked(measures: str, text: str) -> MarkedQuestion:
    requests = []
    for measure, words in zip(measures.split(), clean_question(text).split(REQUEST_BREAK), strict=True):
        if (ask := measure.removeprefix("+")) not in ASKS:
            raise ValueError(f"{measure!r} is no measure")
        plain, tags = parse_marks(words)
        requests.append(Parse(plain, ask, ask != measure, tuple(tags)))
    return MarkedQuestion(tuple(requests))


def read_marked(path: Path) -> list[MarkedQuestion]:
    rows = []
    for number, line in enumerate(path.read_text("utf-8").splitlines()[1:], 2):
        try:
            rows.append(parse_marked(*line.split("\t")))
        except (TypeError, ValueError) as error:
            raise unreadable(path, f"{error}; see docs/reader.md", number) from None
    return rows


def load_marked() -> list[MarkedQuestion]:
    return [row for path in sorted(QUERY_CORPUS.glob("*.tsv")) for row in read_marked(path)]


def load_words() -> dict[str, Any]:
    """The stand-ins that training swaps into the rows."""
    return {
        key: held
        for path in sorted(QUERY_CORPUS.glob("*.yaml"))
        for key, held in yaml.safe_load(path.read_bytes()).items()
    }


def filler_words() -> tuple[str, ...]:
    """Those that the corpus has, and at least once leaves without a label."""
    words, texts = load_words(), []
    for request in (request for row in load_marked() for request in row.requests):
        edges = [0, *(edge for tag in request.tags for edge in (tag.start, tag.end)), len(request.text)]
        texts += [request.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return tuple(sorted({word for text in (*texts, *words["harmless"], *words["asides"]) for word in words_in(text)}))


def word_counts() -> dict[str, int]:
    """For mending slips. The stand-ins count as common, since training draws them often."""
    counts = Counter(word for row in load_marked() for word in words_in(row.text))
    counts.update(dict.fromkeys(words_in(json.dumps(load_words())), 10))
    return {word: count for word, count in sorted(counts.items()) if word.isalpha() and len(word) > 3}


def hash_marked() -> str:
    """Of all that the query heads are trained on."""
    files = sorted([*QUERY_CORPUS.glob("*.tsv"), *QUERY_CORPUS.glob("*.yaml")])
    return hashlib.sha256("".join(path.read_text("utf-8") for path in files).encode()).hexdigest()
