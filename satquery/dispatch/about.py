"""The true answer to "can it …?", from the registries and the config."""

from collections.abc import Iterable, Sequence

from satquery.config import Config
from satquery.dispatch.capabilities import ABILITIES
from satquery.dispatch.needs import RADAR_COVERS
from satquery.dispatch.series import SHORTEST
from satquery.dispatch.sizes import MIN_PIXELS_ACROSS
from satquery.labels import EXPORTS, Capability, Topic
from satquery.query import quantities
from satquery.query.amount import PER_HECTARE
from satquery.query.covers import COVERS
from satquery.query.measures import MEASURES
from satquery.schemas import Decision

# What no registry holds. They state facts rather than yes or no, because a question may be about several things.
_FIXED: dict[Topic, str] = {
    "forecast": "It does not forecast.",
    "heights": "It cannot measure height, depth or volume from a flat image, but takes a height model as a layer.",
    "beyond": (
        "It cannot tell age, species, crop type, yield, ownership, price or cause from an image. It counts people only "
        "from a population layer."
    ),
    "languages": "It reads English only.",
    "other_sensors": "It measures temperature from a thermal band, and has no hyperspectral or interferometric method.",
    "places": (
        "It works on images of any place on Earth, in any projection, since it needs nothing but the images. "
        "Its methods are the same everywhere, so check the map against ground that you know."
    ),
    "change": "It maps change between two images of one place.",
    "water": "It maps water and floods from infrared bands or from radar.",
    "burn": "It maps burn scars, given a short-wave infrared band.",
    "cloud": "It leaves cloud out of every figure and says how much that was; radar can fill the gap for water.",
    "accuracy": "Each answer names its method and its doubts, and docs/methods.md gives the measured scores.",
    "cost": "It is free and open source, and needs no account, API key or GPU.",
    "programs": "It has a Python API, a command line, HTTP routes and MCP tools.",
    "speed": "A small scene takes about a second, and a whole Sentinel-2 tile under a minute on two cores.",
}
_RESTS_ON: dict[Topic, Capability] = {
    "fusion": "optical_sar",
    "change": "change",
    "water": "grounding",
    "burn": "grounding",
    "locating": "grounding",
    "counting": "vqa",
    "describing": "caption",
}


def abilities(declared: Sequence[Capability]) -> str:
    return f"SatQuery can {_listed(ABILITIES[capability] for capability in declared) or 'run no analysis'}."


def with_facts(decision: Decision, config: Config) -> Decision:
    """A question about the tool is told of its own topics first."""
    dispatch = decision.dispatch
    if dispatch.rule != "capability_question":
        return decision
    reason = " ".join([*facts_about(decision.reading.topics, config), dispatch.reason])
    return decision.model_copy(update={"dispatch": dispatch.model_copy(update={"reason": reason})})


def facts_about(topics: Sequence[Topic], config: Config) -> list[str]:
    facts = _FIXED | _of_queries(config) | _of_files(config) | _of_vision(config) | _of_network(config)
    for topic, capability in _RESTS_ON.items():
        if capability not in config.dispatch.capabilities:
            facts[topic] = f"This installation cannot {ABILITIES[capability]}."
    return list(dict.fromkeys(facts[topic] for topic in topics))


def _of_queries(config: Config) -> dict[Topic, str]:
    by_radar = _listed(cover for cover in RADAR_COVERS if cover != "land")
    indices, others = quantities.INDICES, quantities.catalogue().keys() - quantities.INDICES.keys()
    return {
        "statistics": (
            f"Of ground, it gives: {_measures('ground', 'classes', 'transitions')}. "
            f"Of a band, an index or a layer, it gives: {_measures('index')}."
        ),
        "series": (
            f"From {SHORTEST} to {config.limits.max_dates:,} dated images of one place are a series. It gives a figure "
            f"for each date, and also: {_measures('dates')}."
        ),
        "units": f"It gives areas in {_listed(PER_HECTARE, 'or')}, or as a percentage.",
        "indices": f"It computes {_listed(map(str.upper, indices))}, any band, and {len(others)} more spyndex indices.",
        "covers": f"The covers that it measures are {_listed(cover for cover in COVERS if cover != 'land')}.",
        "radar": f"It reads radar (SAR) backscatter, in which it maps change and the covers {by_radar}.",
        "fusion": f"It maps the covers {by_radar} from optical and radar together.",
        "resolution": f"It works at any pixel size, and declines things under {MIN_PIXELS_ACROSS} pixels long.",
    }


def _of_files(config: Config) -> dict[Topic, str]:
    # These load GDAL and GEOS, which other questions without an image do not wait for.
    from satquery.sources.files.formats import IMAGE_FORMATS
    from satquery.sources.reference.legends import KNOWN
    from satquery.sources.vectors.formats import VECTOR_FORMATS

    limits, vectors = config.limits, _listed(VECTOR_FORMATS, "or")
    return {
        "formats": (
            f"It reads {_listed(dict.fromkeys(IMAGE_FORMATS.values()))}, with their world files, and folders, zips or "
            f"tars of band files. Boundaries may be {vectors}."
        ),
        "sizes": (
            f"An image may be up to {limits.max_side:,} pixels a side with {limits.max_bands} bands, and an upload up "
            f"to {limits.max_upload_mb:,} MB."
        ),
        "zones": (
            f"It gives figures inside your own boundaries, or for each of up to {limits.max_zones:,} of them: attach "
            f"them as {vectors}."
        ),
        "layers": (
            f"It takes up to {limits.max_layers:,} layers of your own, each a raster, a CSV of points, {vectors}. "
            f"Of their features, it gives: {_measures('features')}."
        ),
        "reference": (
            "It takes a land cover map as a reference, and measures its classes. Give your own legend, or one that it "
            f"knows: {_listed(KNOWN, 'or')}."
        ),
        "exports": f"An answer's downloads, as they apply, are: {_listed(EXPORTS.values())}.",
    }


def _of_vision(config: Config) -> dict[Topic, str]:
    from satquery.sources.products import PROVIDERS

    def then(enabled: str, disabled: str) -> str:
        return enabled if config.vision.enabled else f"{disabled}, since its vision models are turned off."

    names = dict.fromkeys(sensor.name for provider in PROVIDERS for sensor in provider.sensors)
    sensors = _listed(name for name in names if name.rpartition(" ")[0] not in names)  # Landsat, and not each of them
    return {
        "sensors": (
            f"It knows {sensors}, and reads any other optical image, from a satellite, an aircraft or a drone. With a "
            "near-infrared band it measures; on a plain colour picture "
            + then("it gives a model's opinion.", "it finds only the covers that you mark")
        ),
        "counting": "It counts patches of a cover, and a layer's features. It cannot count small objects"
        + then(", and offers only a model's opinion there.", " or guess at them"),
        "locating": "It outlines land cover from spectral bands, and other things "
        + then("only coarsely.", "only from your marks"),
        "describing": "It describes a scene by its measured covers, "
        + then("with a small model's caption.", "with no caption"),
    }


def _of_network(config: Config) -> dict[Topic, str]:
    catalogue = config.catalogue
    privacy = "It runs on the machine that serves it, and sends neither images nor questions anywhere else."
    fetching = "This installation has its catalogue turned off, so it works only on images that you attach."
    if catalogue.enabled:
        privacy += f" A search for imagery sends its area and dates to {catalogue.host}."
        fetching = (
            f"It can find and fetch imagery of a place of up to {catalogue.max_km2:,g} km² and a date from "
            f"{catalogue.host}, or take yours."
        )
    if config.server.base_map:
        privacy += " The app's base map comes from a tile server, which sees the place that is viewed."
    return {"fetching": fetching, "privacy": privacy}


def _measures(*reads: str) -> str:
    return _listed(f"“{measure.title}”" for measure in MEASURES.values() if measure.reads in reads)


def _listed(words: Iterable[str], joint: str = "and") -> str:
    *first, last = list(words) or [""]
    return f"{', '.join(first)} {joint} {last}" if first else last
