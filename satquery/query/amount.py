"""An amount of ground, and its units."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["ha", "km2", "acres", "m2", "mi2", "px", "percent"]
# Not from pint: it takes half a second to load, and its acre is the US survey acre, not the international one.
PER_HECTARE: dict[str, float] = {"ha": 1, "km2": 0.01, "acres": 2.47105381, "m2": 10_000, "mi2": 0.00386102159}


@dataclass(frozen=True)
class Amount:
    pixels: int
    hectares: float | None  # None without a scale

    @property
    def size(self) -> float:
        """For comparing and dividing: true area where it is known."""
        return self.pixels if self.hectares is None else self.hectares

    @property
    def area_ha(self) -> float | None:
        """As results give it."""
        return None if self.hectares is None else round(self.hectares, 4)

    @property
    def cells(self) -> dict[str, float | None]:
        """As a table's row gives it."""
        return {"area_ha": self.area_ha, "area_px": self.pixels}

    def share_of(self, whole: "Amount") -> float:
        return self.pixels / whole.pixels if whole.pixels else 0.0

    def in_unit(self, unit: Unit) -> float:
        """In pixels if there is no scale."""
        return self.pixels if self.hectares is None or unit == "px" else round(self.hectares * PER_HECTARE[unit], 6)
