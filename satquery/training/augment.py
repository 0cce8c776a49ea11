"""Label-preserving noise, drawn afresh each epoch: dictation, slips of the finger, and two requests in one."""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

from satquery.corpus.rows import Row

JOINS = (", then ", ", and ", " and also ", ". Also, ", ". After that, ", "; ", " and then ", ". And ")
_SIMPLE = ("plain", "question", "polite_request", "modal_request", "first_person_request", "terse")
_JOINED_SHARE = 0.08


def augment(rows: Sequence[Row], rng: random.Random) -> list[Row]:
    simple = [r for r in rows if r.task != "unsupported" and not (r.also or r.alternative) and r.family in _SIMPLE]
    pairs = [rng.sample(simple, 2) for _ in range(int(len(rows) * _JOINED_SHARE) if len(simple) > 1 else 0)]
    joined = [_join(first, second, rng) for first, second in pairs if first.task != second.task]
    return [_noisy(row, rng) for row in (*rows, *joined)]


def _join(first: Row, second: Row, rng: random.Random) -> Row:
    return replace(
        first,
        text=first.text.rstrip(".?!") + rng.choice(JOINS) + second.text,
        also=(second.task,),
        target=second.target if second.task == "grounding" else first.target,
        modality=second.modality if first.modality == "unknown" and second.task != "optical_sar" else first.modality,
        language_output=first.language_output or second.language_output,
    )


def _noisy(row: Row, rng: random.Random) -> Row:
    dictated, slips = rng.random() < 0.2, 0.15 if rng.random() < 0.2 else 0.0

    def spoil(text: str) -> str:
        text = re.sub(r"[.,?!;:']", "", text) if dictated else text
        return re.sub(r"[A-Za-z]{4,}", lambda m: slip(m[0], rng) if rng.random() < slips else m[0], text)

    # The target is spoilt apart from the rest, so that it can still be found in the text.
    start = row.text.lower().find(row.target.lower())
    end = start + len(row.target)
    before, target, after = (spoil(part) for part in (row.text[:start], row.text[start:end], row.text[end:]))
    text = before + target + after
    if text[-1:].isalpha() and rng.random() < 0.15:
        text += rng.choice(".?")
    return replace(row, text=text, target=target) if text.strip() else row


def slip(word: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    dropped, doubled = word[:at] + word[at + 1 :], word[: at + 1] + word[at:]
    swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
    return rng.choice((dropped, doubled, swapped))
