"""From the bytes of a user's file to its text."""

import re

from charset_normalizer import CharsetMatch, from_bytes


def decode_text(data: bytes, stated: str | None = None) -> CharsetMatch | None:
    """`str()` of it is the text, with no byte-order mark. `stated` is an encoding that the file itself declares."""
    # The first of these that fits is taken. Given a sample to score, the library takes some UTF-8 with a € for
    # Windows-1252, and given more code pages, it reads "São Paulo" from Excel as Japanese.
    shortlist = ["utf_8", "utf_16", "utf_32", stated if stated and not stated.startswith("utf") else "cp1252"]
    return from_bytes(data, cp_isolation=shortlist, steps=1, chunk_size=0, preemptive_behaviour=False).best()


def plain_text(text: str) -> str:
    """On one line, and without the control and other characters that XML cannot hold."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]", " ", text).split())


def is_unicode(match: CharsetMatch) -> bool:
    return match.encoding.startswith("utf")
