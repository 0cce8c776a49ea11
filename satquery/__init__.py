"""Ask satellite images questions in plain words."""

from satquery import telemetry  # noqa: F401  (before any library that would send it)
from satquery.assessment import assess, sample
from satquery.errors import Choice, SatQueryError
from satquery.query.model import Query
from satquery.router import Router
from satquery.schemas import (
    Assessment,
    Asset,
    Decision,
    Dispatch,
    Mark,
    Pair,
    Plan,
    Reading,
    Region,
    Report,
    Result,
    Step,
)
from satquery.sources.catalogue.found import Found
from satquery.sources.source import Source

__all__ = [
    "Assessment",
    "Asset",
    "Choice",
    "Decision",
    "Dispatch",
    "Found",
    "Mark",
    "Pair",
    "Plan",
    "Query",
    "Reading",
    "Region",
    "Report",
    "Result",
    "Router",
    "SatQueryError",
    "Source",
    "Step",
    "ask",
    "assess",
    "find",
    "inspect",
    "interpret",
    "interpret_many",
    "route",
    "sample",
]

_default = Router()
interpret = _default.interpret
interpret_many = _default.interpret_many
find = _default.find
inspect = _default.inspect
route = _default.route
ask = _default.ask
