"""From the bytes of a user's file to its text."""

import math
import re

from charset_normalizer import CharsetMatch, from_bytes

# Given every code page that it knows, the library reads "São Paulo" from Excel as Central European or Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "gb18030", "cp932"]


def decode_text(data: bytes, stated: str | None = None) -> CharsetMatch | None:
    """`str()` of it is the text, with no byte-order mark. `stated` is an encoding that the file itself declares."""
    known = [*_ENCODINGS, stated] if stated else _ENCODINGS

    def rank(match: CharsetMatch) -> tuple[bool, ...]:
        names = match.could_be_from_charset
        return not is_unicode(match), stated not in names, not ("cp1252" in names and match.chaos < 1)

    fitting = from_bytes(data, cp_isolation=known, threshold=math.inf, preemptive_behaviour=bool(stated))
    return min(fitting, key=rank, default=None)  # its own first choice takes some UTF-8 with a € for Windows-1252


def plain_text(text: str) -> str:
    """On one line, and without the control and other characters that XML cannot hold."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]", " ", text).split())


def is_unicode(match: CharsetMatch) -> bool:
    return match.encoding.startswith("utf")
