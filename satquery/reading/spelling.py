"""Mending slips of the finger, which the tagger would otherwise take for names that it has not met."""

import re
from collections.abc import Callable, Iterator, Mapping
from string import ascii_lowercase

from satquery.query.names import words_in
from satquery.reading.attached import Attached
from satquery.reading.vocabulary import cover_around, cover_called, quantity_called

# With a capital inside a sentence, it is a name.
_WORD = re.compile(r"(?<![\w'])(?:[a-z]{4,24}|(?:^|(?<=[.?!] ))[A-Z][a-z]{3,23})(?![\w'])")
_SHORTENED = re.compile(r"[^aeiouy]+|(?:\w*(?:s|d|re|ve)|do|wo|ca)nt")  # grnd and hasnt
_LIKELIER = 8  # times as common as a spelling that the corpus has too


def mended(text: str, counts: Mapping[str, int], is_common: Callable[[str], bool], attached: Attached) -> str:
    """`counts` are of the corpus's words. One that `is_common` in English is never a slip: sand is not a stand."""
    names = (*attached.classes, *attached.legend, *attached.layers)

    def meant(match: re.Match[str]) -> str:
        word = match[0].lower()
        if (
            _SHORTENED.fullmatch(word)
            or is_common(word)
            or counts.get(word, 0) >= _LIKELIER
            or cover_called(word)
            or cover_around(word)
        ):
            return match[0]
        own = {form for name in names for each in words_in(name) for form in (each, f"{each}s", each.removesuffix("s"))}
        if word in own or quantity_called(word) or any(word in name.lower() for name in attached.zones):
            return match[0]
        best = max(_one_edit_from(word), key=lambda each: (each in own, counts.get(each, 0) * _odds(word, each)))
        return best if best in own or counts.get(best, 0) >= max(3, _LIKELIER * counts.get(word, 0)) else match[0]

    return _WORD.sub(meant, text)


def _odds(typed: str, meant: str) -> int:
    """Two letters swapped are the likeliest slip, and a wrong letter the least."""
    return 20 if sorted(typed) == sorted(meant) else 1 if len(typed) == len(meant) else 4


def _one_edit_from(word: str) -> Iterator[str]:
    """The first letter is seldom the wrong one. In a short word, a changed letter makes another word."""
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        yield from (head + letter + tail for letter in ascii_lowercase)
        if len(word) > 4 and tail:
            yield head + tail[1:]
        if len(word) > 5 and tail:
            yield from (head + letter + tail[1:] for letter in ascii_lowercase if letter != tail[0])
        if len(tail) > 1 and tail[0] != tail[1]:
            yield head + tail[1] + tail[0] + tail[2:]
