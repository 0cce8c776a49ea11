"""Something that a file leaves open, and the corrections that would settle it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from satquery.errors import Cannot, Choice


class Option(NamedTuple):
    label: str
    corrections: Mapping[str, Any]  # as `Source` takes them


class Doubt(NamedTuple):
    about: str  # the correction that settles it
    reason: str  # follows the image's name
    remedy: str
    options: tuple[Option, ...]  # the one that was taken comes first

    def refusal(self, name: str, image: int) -> Cannot:
        choices = [Choice(label=label, image=image, corrections=dict(given)) for label, given in self.options]
        return Cannot(f"{name} {self.reason}.", self.remedy, choices)
