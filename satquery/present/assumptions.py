"""Warnings for the guesses about an image that a figure rests on, each with its correction."""

from collections import defaultdict
from collections.abc import Iterator

from satquery.analysis.codes import NO_DATA
from satquery.analysis.finding import Finding
from satquery.analysis.job import Job
from satquery.present.amounts import listed
from satquery.query.model import Change, Cover, Index, Query, Thing
from satquery.query.quantities import bands_for
from satquery.query.tasks import compares_dates
from satquery.query.tree import images_named, is_seen, with_image
from satquery.remarks import Aside
from satquery.schemas import Asset
from satquery.sources.doubt import Doubt
from satquery.sources.scene import Scene

_OF_WHOLE_IMAGES = ("covers", "transitions", "describe", "open")


def assumption_warnings(job: Job, query: Query, found: Finding) -> Iterator[str]:
    """At most one for each image, one for both if they say the same, and one for the order of their dates."""
    if query.measure == "fact" or (found.layer is None and found.reply is None):
        return
    query = with_image(query)
    names_by_text, kinds = defaultdict(list), set()
    for scene in _scenes_used(job, query):
        about_values = _about_values(job, scene, query, found) if _reads_values(query) else ()
        if text := " ".join([*about_values, *_about_fill(scene, found)]):
            names_by_text[text].append(scene.asset.name)
        if about_values and any(_about_kind(job, scene, found)):
            kinds.add(text)
    for text, names in names_by_text.items():
        said = f"{'Both images' if len(names) > 1 else names[0]}: {text}"
        # A doubt about bands or scale that would move the figure has already been refused, and one about kind has not.
        yield said if text in kinds else Aside(said)
    if guessed := order_guessed_from(job, query, found):
        dates = listed([f"{asset.date} from {asset.name}" for asset in guessed])
        yield Aside(
            f"Which image is the earlier is assumed from file names ({dates}); "
            "if a name does not give the day of acquisition, correct that image's date."
        )


def _scenes_used(job: Job, query: Query) -> list[Scene]:
    both = compares_dates(query) or len(images_named(query)) > 1 or query.measure == "describe"
    if job.paired and (both or (job.fusing and query.on is None)):
        return [view.scene for view in job.stack.views]
    return [job.view(query.on).scene]


def _grounds(query: Query) -> list[Cover | Change | Index | Thing]:
    return [each for each in query.selections() if isinstance(each, Cover | Change | Index | Thing) and is_seen(each)]


def _reads_values(query: Query) -> bool:
    """The area of a zone, say, needs no pixel's value."""
    return bool((query.index and not query.index.layer) or query.measure in _OF_WHOLE_IMAGES or _grounds(query))


def _is_any_change(query: Query) -> bool:
    """Whether it asks only where the ground changed, and not from what to what."""
    grounds = _grounds(query)
    plain = not query.index and query.measure not in (*_OF_WHOLE_IMAGES, "net")
    return plain and all(isinstance(each, Change) and each.cover is None for each in grounds)


def _about_values(job: Job, scene: Scene, query: Query, found: Finding) -> Iterator[str]:
    yield from _about_kind(job, scene, found)
    # Both dates' bands are compared in step, whatever they are called.
    in_step = _is_any_change(query) and len({tuple(each.asset.bands) for each in job.inputs.scenes}) == 1
    if scene.asset.modality == "sar" or scene is job.radar:
        yield from _about_polarisation(scene, in_step)
    elif not in_step:
        yield from _about_order(scene, query)
    if scene.guesses.scaling:
        yield scene.guesses.scaling


def _about_kind(job: Job, scene: Scene, found: Finding) -> Iterator[str]:
    """An optical image is known by its bands, so the warning about those covers its kind."""
    asset = scene.asset
    # Two grey pictures are compared in one way, whichever sensor took them.
    either_way = asset.units == "picture" and not (found.opinion or found.reply)
    if asset.basis["modality"] == "assumed" and asset.modality == "sar":
        yield "The sensor is assumed to be radar; if it is not, correct the modality."
    elif asset.basis["modality"] == "assumed" and asset.units == "classes" and isinstance(scene.class_map, Doubt):
        yield "The values are assumed to be classes; if they are imagery, correct the modality."
    elif asset.modality == "unknown" and scene is not job.radar and not either_way:
        yield "The sensor is unknown, so it is assumed to be optical; if it is radar, correct the modality."


def _about_polarisation(scene: Scene, in_step: bool) -> Iterator[str]:
    asset = scene.asset
    if asset.basis["bands"] == "assumed" and not in_step:
        names = listed([band.upper() for band in scene.bands])
        yield f"The polarisations are assumed to be {names}; if they are not, correct the bands."
    elif asset.basis["bands"] == "unknown":
        several = len(scene.bands) > 1
        if several:
            yield "Nothing shows that the bands are polarisations of one date, so only the first is used."
        # Uncalibrated radar is split at its own tones, whichever polarisation it is.
        if scene.units == "db" and not in_step:
            yield "The polarisation is assumed to be VV or HH; if it is VH or HV, correct the bands."
        elif several:
            yield "If they are, correct the bands."


def _about_order(scene: Scene, query: Query) -> Iterator[str]:
    asset = scene.asset
    if asset.basis["bands"] != "assumed" or asset.units == "picture":
        return
    used = _bands_used(query) or set(asset.bands)
    rivals = (
        rival
        for rival in scene.guesses.rival_bands
        if any(mine != other and mine in used for mine, other in zip(asset.bands, rival, strict=False))
    )
    said = f"The band order is assumed to be {', '.join(asset.bands)}"
    if rival := next(rivals, None):
        said += f", and the spectra cannot tell it from {', '.join(rival)}"
    yield f"{said}; if that is wrong, correct the bands."


def _bands_used(query: Query) -> set[str] | None:
    """Those of its indices, if it asks about nothing else."""
    grounds = _grounds(query)
    indices = [each for each in (*grounds, query.index) if each and not isinstance(each, Cover | Change | Thing)]
    if query.measure in _OF_WHOLE_IMAGES or not all(isinstance(each, Index) for each in grounds):
        return None
    return {band for each in indices for band in bands_for(each.name)}


def _about_fill(scene: Scene, found: Finding) -> Iterator[str]:
    fills = [f"{fill:g}" for fill in scene.guesses.fills]
    if fills and found.layer and found.layer.tally.of([NO_DATA]).pixels:
        yield (
            f"Pixels of {listed(fills)} are assumed to be fill; declare that as the file's nodata if it is, "
            "or store real ground as another value."
        )


def order_guessed_from(job: Job, query: Query, found: Finding) -> list[Asset]:
    """The images whose file names decide which is the earlier, if the figure depends on that."""
    query, pair = with_image(query), job.pair
    if query.measure == "fact" or (found.layer is None and found.reply is None) or len(job.assets) != 2:
        return []
    matters = pair and pair.days_apart and _reads_values(query) and needs_order(job, query)
    return [asset for asset in job.assets if matters and asset.basis["date"] == "assumed"]


def needs_order(job: Job, query: Query) -> bool:
    """Whether the figure depends on which image is the earlier."""
    named = set(images_named(query))
    if named - {"first", "second", "optical", "radar", "reference"}:
        return True
    grounds = _grounds(query)
    if compares_dates(query) and not named:
        undirected = all(isinstance(each, Change) and each.how in ("any", "kept") for each in grounds)
        return not undirected or bool(query.index) or query.measure in (*_OF_WHOLE_IMAGES, "net")
    # With no image named, the later of two dates is taken.
    return not named and not job.fusing and {asset.modality for asset in job.assets} != {"optical", "sar"}
