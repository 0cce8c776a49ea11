"""How big things usually are, to refuse what the pixels cannot show."""

from satquery.errors import Cannot
from satquery.schemas import Asset

MIN_PIXELS_ACROSS = 4
_LENGTHS_M = {
    1: "people person pedestrian animal cow cattle sheep",
    4.5: "car vehicle van tent tractor",
    8: "tree pool shed hut container",
    12: "house home building roof rooftop truck lorry lorries bus buses boat pylon",
    25: "plane airplane aeroplane aircraft jet helicopter tank silo turbine court",
    80: "ship vessel tanker warehouse",
}
_LENGTH_OF = {name: length for length, names in _LENGTHS_M.items() for name in names.split()}
_AFTER_THE_NOUN = frozenset(("in", "on", "at", "by", "of", "near", "beside", "with", "along", "that", "next"))


def usual_length_m(thing: str) -> float | None:
    """The last word before any preposition says what a thing is: a car park is no car."""
    words = thing.lower().split()
    noun = words[next((at for at, word in enumerate(words) if at and word in _AFTER_THE_NOUN), 0) - 1]
    return _LENGTH_OF.get(noun) or _LENGTH_OF.get(noun.removesuffix("s"))


def require_detail(thing: str, image: Asset) -> None:
    size, pixel_m = usual_length_m(thing), image.pixel_size_m
    if size and pixel_m and size < MIN_PIXELS_ACROSS * pixel_m:
        raise Cannot(
            f"At the {pixel_m:.3g} m a pixel of {image.name}, things about {size:g} m long cannot be made out.",
            f"Supply an image with pixels of {size / MIN_PIXELS_ACROSS:.2g} m or finer.",
        )
