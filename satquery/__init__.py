"""Ask satellite images questions in plain words."""

from satquery.errors import SatQueryError
from satquery.imagery.source import Source
from satquery.router import Router
from satquery.schemas import Asset, Decision, Dispatch, Pair, Plan, Reading, Step

__all__ = [
    "Asset",
    "Decision",
    "Dispatch",
    "Pair",
    "Plan",
    "Reading",
    "Router",
    "SatQueryError",
    "Source",
    "Step",
    "inspect",
    "interpret",
    "interpret_many",
    "route",
]

_default = Router()
interpret = _default.interpret
interpret_many = _default.interpret_many
inspect = _default.inspect
route = _default.route
