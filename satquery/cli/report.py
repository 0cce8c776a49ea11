"""`satquery report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from satquery.atomic import check_new, check_writable
from satquery.cli.output import printable
from satquery.errors import SatQueryError
from satquery.saved import load_report


def report(
    answers: Annotated[list[Path], Argument(help="Answer folders made by `satquery ask --out`, in the order wanted.")],
    out: Annotated[Path, Option(help="The HTML file to write.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file if it exists.")] = False,
) -> None:
    """Put saved answers together in one HTML report."""
    check_writable(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise SatQueryError(
            "invalid_option", f"{out} is no HTML file; give one ending in .html, and print that to PDF."
        )
    check_new(out, overwrite)
    reports = [load_report(answer) for answer in answers]

    from satquery.present.exports.html_report import write_combined  # loads GDAL, which `--help` must not wait for

    print(printable(str(write_combined(reports, out))))
