"""Noticing text that an English encoder cannot read.

Language detectors mistake terse or misspelt English for other languages. The encoder's own vocabulary is the better
witness: words that it must spell out in pieces, with no English grammar between them.
"""

import re
import unicodedata
from collections import Counter

from tokenizers import Encoding

_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH = frozenset(
    "the this that these those what where which how are were there any and with from you it please "  # noqa: SIM905
    "can could show many much has have between image images your if or not pls wat whats".split()
)
# English, but common in other languages too, so no proof of English on their own.
_SHARED = frozenset(["at", "by", "for", "is", "my", "of", "on", "to", "was"])
# Function words of common Latin-script languages, less those that are English words too.
_FOREIGN = frozenset(
    "el los las una del que qué dónde donde cuántos cuántas cuánto está están esta este hay entre imagen la de en "  # noqa: SIM905
    "le les des une est où quel quelle quels combien cette dans sur sont qu et du il ces moi "
    "der das ist sind wo wie viele und dieses diesem bild zwischen sich gibt es mir auf ein eine den dem "
    "onde quantos quantas há não imagem nesta uma os da dos che cosa sono questa questo quanti di gli nella tra è "
    "het een waar zijn hoeveel deze dit er och är var det hur på gdzie jest ile się czy tym "
    "apa yang ini mana berapa ada dari nerede bu kaç ne mi bir kya hai hain kahan mein wapi gani hii đâu này có".split()
)


def looks_foreign(text: str, encoding: Encoding | None = None) -> bool:
    if not text.isascii():
        letters = [c for c in text if c.isalpha()]
        if sum(not unicodedata.name(c, "").startswith("LATIN") for c in letters) > 0.4 * len(letters):
            return True
    words = _WORD.findall(text.lower())
    english, foreign = sum(w in _ENGLISH for w in words), len(_FOREIGN.intersection(words))
    if foreign >= 2 and foreign > english + sum(w in _SHARED for w in words):
        return True
    if english or len(words) < 3 or encoding is None:
        return False
    pieces = Counter(index for index in encoding.word_ids if index is not None)
    broken = sum(count > 1 for count in pieces.values()) / len(words)
    return broken >= (0.4 if foreign or not "".join(words).isascii() else 0.8)
