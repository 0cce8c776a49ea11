"""The measures that count no pixels: the file's own facts, and the vision-language model's opinion."""

from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.dispatch.needs import require_optical
from satquery.dispatch.sizes import require_detail
from satquery.errors import Cannot
from satquery.query.measures import Value
from satquery.query.model import Query, Thing
from satquery.query.tree import subject_of
from satquery.sources.preview import render


def fact(job: Job, query: Query) -> Finding:
    asset = job.view(query.on).scene.asset
    facts: dict[str | None, Value] = {
        "date": asset.date,
        "resolution": asset.pixel_size_m,
        "sensor": asset.sensor or (asset.modality if asset.modality in ("optical", "sar") else None),
        "bands": ", ".join(asset.bands),
        "crs": asset.crs,
        "dimensions": f"{asset.width} × {asset.height}",
    }
    return Finding(value=facts.get(query.fact), methods=["the file's own metadata"])


def look(job: Job, query: Query, measured: Finding | None) -> Finding:
    """Without the model, what was measured still stands, and so does the refusal to count."""
    scene, subject = job.view(query.on).scene, subject_of(query.where)
    thing = subject.words if isinstance(subject, Thing) else None
    found = measured or Finding()
    try:
        require_optical(scene)
        if thing:
            require_detail(thing, scene.asset)
        model = job.vision.language(job.progress)
    except Cannot as missing:
        if query.measure == "open":
            raise
        found.no_reply = None if measured and scene.asset.modality in ("sar", "other") else str(missing)
        return found
    job.progress(0.9, "The vision-language model is looking")
    found.reply = model.reply(render(scene.overview), _prompt(query, thing))
    found.methods.append(f"vision-language model {model.name}")
    return found


def _prompt(query: Query, thing: str | None) -> str:
    if query.measure == "count":
        return f"This is an aerial image. How many {thing} are there? Answer briefly."
    if query.measure == "open" and query.prompt:
        return f"This is an aerial image. {query.prompt} Answer briefly."
    return f"Describe {f'the {thing} in ' if thing else ''}this aerial image in one sentence."
