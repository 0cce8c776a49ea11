"""The Evaluate tab: the served model's test figures, or those of an uploaded file."""

from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

import gradio as gr
import plotly.graph_objects as go
from jinja2 import TemplateError

from satquery.errors import SatQueryError
from satquery.labels import TASKS
from satquery.pipeline import Pipeline
from satquery.present.markup import render
from satquery.progress import Cancelled
from satquery.reading.artifact import SWEEP, read_report
from satquery.tables.faults import unreadable
from satquery.tables.formats import unpacked_size
from satquery.ui import plots
from satquery.ui.controls import IN_BROWSER, LIVE
from satquery.ui.downloads import SAVE
from satquery.ui.uploads import upload_box, without_folder
from satquery.workbench.export import write_misses

MAX_ROWS, MAX_MB, SHOWN_MISSES = 20_000, 50, 200
_PLOTS = {"confusion": "Confusion matrix", "reliability": "Calibration", "sweep": "Threshold sweep"}
Report = dict[str, Any]


@dataclass
class Scoring:
    """One upload. Its report is kept on it, so that a late one cannot pass for that of the next file."""

    path: Path
    report: Report | None = None  # or {"error": message}
    dropped: bool = False


class EvaluateTab:
    def __init__(self, pipeline: Pipeline, tab: gr.Tab) -> None:
        self.reader = pipeline.reader
        self.served = self._served_report()
        self.uploaded = gr.State(None)  # a Scoring

        with gr.Row(equal_height=True):
            with gr.Column(scale=1, min_width=320, elem_classes="card"):
                gr.HTML(render("evaluate_upload", tasks=TASKS, max_rows=MAX_ROWS))
                self.file = upload_box(label="Labelled questions", height=170, elem_id="evaluate-file")
            with gr.Column(scale=2, min_width=320, elem_classes="card"):
                self.summary = gr.HTML(self._summary(self.served), elem_id="evaluate-summary")
        with gr.Column(visible=bool(self.served)) as self.details:
            with gr.Row():
                self.plots, self.captions = zip(*(_card(*each) for each in _PLOTS.items()), strict=True)
            with gr.Column(elem_classes="card"):
                self.misses = gr.HTML(elem_id="evaluate-misses")
                self.download = gr.Button("Download every miss (CSV)", size="sm", elem_id="evaluate-download")
        self.saved = gr.DownloadButton(visible=False)

        views = [self.summary, self.details, *self.plots, *self.captions, self.misses, self.download]
        drawing = LIVE | {"concurrency_id": "evaluate-draw"}
        # One file at a time, in a queue of its own, so that routing never waits for it.
        scoring = LIVE | {"concurrency_id": "evaluate", "concurrency_limit": 1, "show_progress": "full"}
        (
            self.file.change(_replace, [self.file, self.uploaded], self.uploaded, **drawing)
            .then(self.draw, self.uploaded, views, **drawing)
            .then(self.score, self.uploaded, None, show_progress_on=self.summary, **scoring)
            .then(self.draw, self.uploaded, views, **drawing)
        )
        # Plotly takes its size from the page, so a plot drawn while the tab is hidden would have the wrong one.
        tab.select(self.draw, self.uploaded, views, **drawing)
        # Written on each click, since a plain link to a file that has expired fails without a word.
        written = self.download.click(self.export, [self.file, self.uploaded], self.saved, **drawing)
        written.success(None, self.saved, js=SAVE, **IN_BROWSER)

    def score(self, job: Scoring | None, progress: gr.Progress = gr.Progress()) -> None:  # noqa: B008 (Gradio's way)
        if job is None or job.report:
            return
        from satquery.workbench.evaluation import caveats, evaluate

        def report_or_stop(share: float, message: str) -> None:
            if job.dropped:
                raise Cancelled
            progress(share, message)

        try:
            if job.path.is_file() and unpacked_size(job.path) > MAX_MB * 2**20:
                cause = f"the app takes at most {MAX_MB} MB, unpacked; run `satquery evaluate`, which has no limit"
                raise unreadable(job.path, cause)
            report = evaluate(self.reader, job.path, report_or_stop, MAX_ROWS)
            job.report = report | {"caveats": caveats(report)}
        except SatQueryError as problem:
            job.report = {"error": without_folder(problem, job.path)}
        except Cancelled:
            return

    def draw(self, job: Scoring | None) -> tuple[Any, ...]:
        report = (job.report or {"waiting": job.path.name}) if job else self.served
        if not report or "accuracy" not in report:  # earlier figures could pass for this file's
            blank = *[None] * len(self.plots), *[""] * len(self.captions), "", gr.skip()
            return self._summary(report), gr.update(visible=False), *blank
        misses = sorted(report["misses"], key=lambda miss: -miss["confidence"])
        queries = (report.get("queries") or {}).get("misses", [])
        return (
            self._summary(report),
            gr.update(visible=True),
            *_figures(report),
            *_captions(report),
            render(
                "evaluate_misses",
                misses=misses[:SHOWN_MISSES],
                total=len(misses),
                numbered="file" in report,
                queries=queries,
                most=SHOWN_MISSES,
            ),
            gr.update(visible=bool(misses or queries)),
        )

    def _summary(self, report: Report | None) -> str:
        return render("evaluate", report=report, has_model=self.reader.network is not None)

    def export(self, file: str | None, job: Scoring | None) -> str:
        report = job.report if job else None if file else self.served
        if not report or "misses" not in report:
            message = "These scores have expired, since the server keeps them only for a while; add the file again."
            raise gr.Error(message, print_exception=False)
        try:
            with TemporaryDirectory() as folder:
                write_misses(path := Path(folder, "misses.csv"), report)
                return str(self.saved.move_resource_to_block_cache(path))  # a copy that delete_cache tracks
        except SatQueryError as problem:
            raise gr.Error(escape(without_folder(problem, path)), print_exception=False) from None

    def _served_report(self) -> Report | None:
        if self.reader.network is None:
            return None
        artifact = self.reader.network.artifact
        sweep = read_report(artifact.folder / SWEEP) if artifact.folder else {}
        try:
            report = artifact.metadata["metrics"]["test"] | {"threshold": self.reader.calibration.threshold}
            report |= {"sweep": sweep.get("points", []), "sweep_rows": sweep.get("rows")}
            if whole := artifact.metadata.get("queries"):
                swept = sweep.get("queries", {})
                report["queries"] = whole["test"] | {"sweep": swept.get("points", []), "sweep_rows": swept.get("rows")}
            # Metadata that parses may still be damaged, and that must not stop the app from starting.
            self._summary(report)
            _figures(report)
            _captions(report)
            render("evaluate_misses", misses=report["misses"], total=0, numbered=False, queries=[], most=0)
        except (LookupError, TypeError, ValueError, TemplateError):
            return None
        return report


def _card(name: str, title: str) -> tuple[gr.Plot, gr.HTML]:
    with gr.Column(min_width=320, elem_classes="card"):
        gr.HTML(f'<h2 class="stage">{title}</h2>')
        plot = gr.Plot(show_label=False, container=False, elem_id=f"evaluate-{name}")
        return plot, gr.HTML(elem_id=f"evaluate-{name}-caption")


def _replace(file: str | None, earlier: Scoring | None) -> Scoring | None:
    if earlier:
        earlier.dropped = True
    return Scoring(Path(file)) if file else None


def _captions(report: Report) -> list[str]:
    return [render("evaluate_caption", plot=name, report=report) for name in _PLOTS]


def _figures(report: Report) -> tuple[go.Figure, ...]:
    sweep = go.Figure(
        plots.sweep(report["sweep"], {"Threshold": report["threshold"]}, (report.get("queries") or {}).get("sweep", []))
    )
    if not report["sweep"]:
        hidden = {"visible": False}
        sweep = plots.figure([], xaxis=hidden, yaxis=hidden, annotations=[{"text": "No sweep", "showarrow": False}])
    elif "file" not in report:
        sweep.update_xaxes(title="Threshold, on the validation questions")
    figures = confusion(report["confusion"]), plots.reliability(report["calibration"]), sweep
    # Gradio does not redraw an unchanged figure, so one that arrived while the tab was hidden would keep a wrong size.
    return tuple(figure.update_layout(height=340, datarevision=uuid4().hex) for figure in figures)


def confusion(matrix: list[list[int]]) -> go.Figure:
    """Shaded by the share of each label's rows: teal where they are read right, red where they are not."""
    shares = [[count / max(sum(row), 1) for count in row] for row in matrix]
    shades = [[share**0.5 * (1 if i == j else -1) for j, share in enumerate(row)] for i, row in enumerate(shares)]
    cells = {
        "type": "heatmap",
        "x": TASKS,
        "y": TASKS,
        "z": shades,  # the root keeps a rare miss visible
        "customdata": shares,
        "zmin": -1,
        "zmax": 1,
        "colorscale": [
            [0, "rgba(239,68,68,.7)"],
            [0.499, "rgba(239,68,68,.1)"],
            [0.5, "rgba(148,163,184,.08)"],
            [1, "rgba(20,184,166,.55)"],
        ],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertemplate": "%{customdata:.1%} of %{y} read as %{x}<extra></extra>",
    }
    counts = [
        {"x": read_as, "y": task, "text": f"{count:,}", "showarrow": False}
        for task, row in zip(TASKS, matrix, strict=True)
        for read_as, count in zip(TASKS, row, strict=True)
        if count
    ]
    return plots.figure(
        [cells],
        xaxis={"title": "Read as", "showgrid": False},
        yaxis={
            "title": {"text": "Label", "standoff": 14},
            "showgrid": False,
            "autorange": "reversed",
            "ticksuffix": " ",
        },
        annotations=counts,
    )
