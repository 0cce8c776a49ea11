"""Which encoding a text file is in."""

import codecs
import re
from pathlib import Path

from satquery.tables.faults import unreadable

SAMPLE_BYTES = 1 << 16
USUAL = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# UTF-32 first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_BINARY = re.compile(rb"[\x00-\x08]")
# Undefined in Windows-1252, or more accented letters in a row than a Western word has.
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}")


def detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(1024)
    for marks, name in _MARKS:
        if head.startswith(marks):
            return name
    for offset, name in ((1, "utf-16-le"), (0, "utf-16-be")):
        if head[offset::2].count(0) > len(head) / 4 > head[1 - offset :: 2].count(0):
            return name
    if len(_BINARY.findall(head)) > 1 + len(head) / 100 or head.startswith(b"%PDF"):
        raise unreadable(path, "it is not text or an XLSX workbook; save it as CSV or XLSX")
    sample = _lines_not_in_utf8(path)
    if not sample:
        return "utf-8"
    # A detector cannot tell the Western code pages apart on a few accents, so it only gets the other scripts.
    if not _NOT_WESTERN.search(sample):
        return "cp1252"
    from charset_normalizer import from_bytes

    if guess := from_bytes(sample).best():
        return guess.encoding
    raise unreadable(path, "its encoding is unknown; save it as UTF-8")


def _lines_not_in_utf8(path: Path) -> bytes:
    """A sample from the whole file, since the first accent may be on the last line."""
    sample, first, good, bad = b"", 0, 0, 0
    with path.open(encoding="latin-1") as file:  # every byte as it is, with any line ending
        for number, line in enumerate(file, 1):
            if line.isascii():
                continue
            raw = line.encode("latin-1")
            try:
                raw.decode("utf-8")
                good += 1
            except UnicodeDecodeError:
                first, bad = first or number, bad + 1
                sample += raw[: SAMPLE_BYTES - len(sample)]
    if good * 20 > bad > 0:  # a few lines of a code page can be valid UTF-8 by chance
        raise unreadable(path, f"line {first} is not in UTF-8, though other lines are; save the whole file as UTF-8")
    return sample
