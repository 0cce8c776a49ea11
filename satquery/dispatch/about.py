"""The true answer to "can it …?", from what is declared."""

from collections.abc import Sequence

from satquery.config import Limits
from satquery.dispatch.capabilities import ABILITIES
from satquery.labels import Capability, Topic
from satquery.query.amount import PER_HECTARE
from satquery.query.covers import COVERS
from satquery.query.quantities import INDICES

# They state facts rather than yes or no, because a question may be about several things.
_FACTS: dict[Topic, str] = {
    "forecast": "It does not forecast.",
    "heights": "It cannot measure height, depth or volume from a flat image, but takes a height model as a layer.",
    "beyond": (
        "It cannot tell age, species, crop type, yield, ownership, price or cause. It counts people only from a "
        "population layer."
    ),
    "fetching": "It can find and fetch imagery of a place and a date from a public catalogue, or take yours.",
    "series": "Three or more dated images of one place are a series, and it can give a figure for each date.",
    "languages": "It reads English only.",
    "other_sensors": "It measures temperature from a thermal band, and has no hyperspectral or interferometric method.",
    "formats": (
        "It reads GeoTIFF, JPEG 2000, ENVI, ERDAS Imagine, NetCDF, ASCII grids, PNG, JPEG, WebP and BMP, with their "
        "world files, and folders, zips or tars of band files."
    ),
    "sensors": (
        "It reads Sentinel-2, Landsat and Sentinel-1, and any other optical image, from a satellite, an aircraft or a "
        "drone. With a near-infrared band it measures; on a plain colour picture it gives a model's opinion."
    ),
    "radar": "It reads radar (SAR) backscatter, in which it maps water, built-up land and change.",
    "resolution": "It works at any pixel size, and declines to look for things that are under four pixels long.",
    "places": (
        "It works on images of any place on Earth, in any projection, since it needs nothing but the images. "
        "Its methods are the same everywhere, so check the map against ground that you know."
    ),
    "exports": "It exports GeoTIFF masks, GeoJSON, CSV and an HTML report.",
    "zones": "It gives figures inside your own boundaries, or for each of them: attach them as a zones file.",
    "units": f"It gives areas in {', '.join(PER_HECTARE)}, or as a percentage.",
    "indices": f"It computes {', '.join(map(str.upper, INDICES))}, any band, and the indices of spyndex's catalogue.",
    "covers": f"The covers that it measures are {', '.join(cover for cover in COVERS if cover != 'land')}.",
    "fusion": "It maps water and built-up land from optical and radar together.",
    "change": "It maps change between two images of one place.",
    "water": "It maps water and floods from infrared bands or from radar.",
    "burn": "It maps burn scars, given a short-wave infrared band.",
    "cloud": "It leaves cloud out of every figure and says how much that was; radar can fill the gap for water.",
    "counting": "It counts patches of a cover. It cannot count small objects, and offers only a model's opinion there.",
    "locating": "It outlines land cover from spectral bands, and other things only coarsely.",
    "describing": "It describes a scene by its measured covers, with a small model's caption.",
    "accuracy": "Each answer names its method and its doubts, and docs/methods.md gives the measured scores.",
    "privacy": "It runs on the machine that serves it, and sends neither images nor questions anywhere else.",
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


def answer_capability_question(topics: Sequence[Topic], declared: Sequence[Capability], limits: Limits | None) -> str:
    facts = dict(_FACTS)
    if limits:
        facts["sizes"] = (
            f"An image may be up to {limits.max_side:,} pixels a side with {limits.max_bands} bands, and an upload up "
            f"to {limits.max_upload_mb:,} MB."
        )
    for topic, capability in _RESTS_ON.items():
        if capability not in declared:
            facts[topic] = f"This installation cannot {ABILITIES[capability]}."
    *first, last = [ABILITIES[capability] for capability in declared] or ["run no analysis"]
    listed = f"{', '.join(first)} and {last}" if first else last
    return " ".join([*dict.fromkeys(facts[topic] for topic in topics if topic in facts), f"SatQuery can {listed}."])
