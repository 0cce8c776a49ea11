"""`satquery samples`."""

import shlex
from collections.abc import Iterator

from satquery.cli import options as opt
from satquery.cli.output import progress_bar, show
from satquery.config import load_config
from satquery.samples import Sample, download_samples


def samples(config: opt.ConfigFile = None, model: opt.Model = None, as_json: opt.AsJson = False) -> None:
    """Download three real scenes into the cache, and add them to the app's examples."""
    load_config(config, model=model)  # no setting applies, but a bad file is refused as by any command
    with progress_bar() as progress:
        found = download_samples(progress)
    rows = [each.model_dump(exclude={"files"}) | {"images": list(map(str, each.paths()))} for each in found]
    show(rows, (line for each in found for line in _lines(each)), as_json)


def _lines(sample: Sample) -> Iterator[str]:
    yield sample.title
    yield f"  Credit  {sample.credit}"
    yield f"  Terms   {sample.terms}"
    yield f"  Try     {shlex.join(['satquery', 'ask', sample.question, *map(str, sample.paths())])}"
