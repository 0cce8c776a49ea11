"""The `satquery` command."""

import io
import sys

import typer

from satquery.cli import answers, covers, finding, models, questions, samples, study, tables
from satquery.cli.output import printable
from satquery.cli.serve import serve
from satquery.errors import SatQueryError
from satquery.termination import clean_exit_on_signals

app = typer.Typer(
    help="Ask satellite images questions in plain words.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command()(questions.route)
app.command(cls=finding.TakesDates)(questions.ask)
app.command(context_settings={"ignore_unknown_options": True})(finding.find)  # an area may start with a minus
for command in (
    answers.report,
    answers.sample,
    answers.assess,
    questions.inspect,
    samples.samples,
    tables.batch,
    tables.evaluate,
    models.train,
    models.sweep,
    covers.train_covers,
    study.study,
):
    app.command()(command)


@clean_exit_on_signals()
def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an old console must not crash on a file name
    try:
        app(prog_name="satquery")
    except SatQueryError as error:
        print(f"satquery: {error.code}: {printable(error.message)}", file=sys.stderr)
        for note in getattr(error, "__notes__", ()):
            print(printable(note), file=sys.stderr)
        sys.exit(2)
