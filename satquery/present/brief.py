"""What the page, the terminal and the report lead with, and what they keep for "How this was measured"."""

from dataclasses import dataclass

from satquery.schemas import Report, Result

_SETTINGS = {
    "classifier": "covers told by",
    "sensitivity": "sensitivity",
    "min_region_px": "smallest region in pixels",
    "max_pixels": "most pixels analysed",
}
_CLASSIFIERS: dict[object, str] = {"auto": "the best method for the image", "rules": "fixed rules"}


@dataclass(frozen=True)
class Brief:
    headline: str | None
    sentence: str
    caution: str | None = None


def briefs(report: Report) -> list[Brief]:
    """One for each request, in the order of `report.answer`. Requests that share a caution give it once."""
    if not report.results:
        return [Brief(None, report.answer)]
    parts = {note: Brief(None, note) for note in report.plan.left_out}
    for result in sorted(report.results, key=lambda result: result.status == "ok"):
        said = any(each.caution == result.caution for each in parts.values())
        parts.setdefault(result.answer, Brief(result.headline, result.answer, None if said else result.caution))
    return list(parts.values())


def other_warnings(result: Result) -> list[str]:
    """Those that do not already stand beside the figure."""
    return [each for each in result.warnings if each != result.caution and each not in result.answer]


def settings_words(report: Report) -> str:
    def said(value: object) -> object:
        return f"{value:,}" if isinstance(value, int) else _CLASSIFIERS.get(value, value)

    return "; ".join(f"{_SETTINGS.get(name, name)} {said(value)}" for name, value in report.settings.items())
