"""An answer's files. Each is asked of the server, since a plain link to an expired file fails without a word."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from satquery.errors import SatQueryError
from satquery.labels import EXPORTS
from satquery.present.exports.bundle import write_bundle
from satquery.present.exports.html_report import write_combined
from satquery.present.markup import render
from satquery.schemas import Report
from satquery.ui.analyses import Analyses
from satquery.ui.controls import IN_BROWSER, LIVE, script_control
from satquery.ui.history import MOST_LISTED, History, HistoryEntry

SAVE = "(file) => Object.assign(document.createElement('a'), {href: file.url, download: file.orig_name}).click()"


class Downloads:
    def __init__(self) -> None:
        self.field = script_control("downloads", "", elem_id="downloads")

    def show(self, answered: HistoryEntry, step: int) -> Any:
        files = _files(answered.report, step)
        kinds = {kind: label for kind, label in EXPORTS.items() if kind in files}
        return gr.update(view=render("downloads", key=answered.key, step=step, kinds=kinds))

    def listen(self, history: History, analyses: Analyses) -> None:
        def one(event: gr.EventData) -> str:
            report = history.require(str(event.key)).report
            if event.kind == "all":
                return _write(write_bundle, report)
            return _files(report, int(event.step))[event.kind]

        def several(event: gr.EventData) -> str:
            reports = [history.require(str(key)).report for key in event.keys[:MOST_LISTED]]
            path = Path(analyses.new_folder(), "satquery-report.html")
            path.parent.mkdir(parents=True)
            return _write(write_combined, reports, path)

        for control, make in ((self.field, one), (history.listing, several)):
            file = gr.DownloadButton(visible=False)
            made = control.submit(make, None, file, **LIVE | {"show_progress": "minimal"}, show_progress_on=control)
            made.success(None, file, js=SAVE, **IN_BROWSER)


def _files(report: Report, step: int) -> dict[str, str]:
    return (report.results[step].files if report.results else {}) | report.files


def _write(write: Callable[..., Path], *given: Any) -> str:
    try:
        return str(write(*given))
    except SatQueryError as error:
        raise gr.Error(escape(error.message), print_exception=False) from None
