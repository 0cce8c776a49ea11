"""What each specialist needs and does, and the true answer to "can it …?"."""

from collections.abc import Sequence

from satquery.labels import PAIR_CAPABILITIES, Capability, Wanted
from satquery.reading.lexical import cue

TITLES: dict[Wanted, str] = {
    "vqa": "Answer in words",
    "caption": "Describe the scene",
    "grounding": "Locate things",
    "change": "Map change",
    "change_vqa": "Measure change",
    "optical_sar": "Fuse optical + radar",
    "unsupported": "No imagery task",
}
ABILITIES: dict[Capability, str] = {
    "vqa": "answer questions about one image",
    "caption": "describe a scene",
    "grounding": "locate and outline things",
    "change": "map change between two dates",
    "change_vqa": "measure change in hectares and percent",
    "optical_sar": "combine an optical and a radar image",
}
_ONE_IMAGE, _TWO_DATES = "one image", "two images of the same place on different dates"
NEEDS: dict[Capability, str] = {
    "vqa": _ONE_IMAGE,
    "caption": _ONE_IMAGE,
    "grounding": _ONE_IMAGE,
    "change": _TWO_DATES,
    "change_vqa": _TWO_DATES,
    "optical_sar": "one optical and one radar (SAR) image of the same place",
}

# The cue, the capability that the answer rests on, and the answer. They state facts rather than yes or no, because a
# question may be about several things.
_TOPICS: tuple[tuple[str, Capability | None, str], ...] = (
    ("forecast*, predict*, future", None, "It does not forecast."),
    (
        "video*, lidar, point clouds?, 3d, heights?, depths?, elevation",
        None,
        "It has no video, lidar, height or depth.",
    ),
    ("download*, fetch*, order*, live, real[- ]time", None, "It does not fetch imagery; you supply the images."),
    ("time[- ]series, stacks?, three, many images, more than two", None, "It takes at most two images at a time."),
    ("languages?, spanish, french, german, chinese, arabic, hindi", None, "It reads English only."),
    ("thermal, hyperspectral, insar, interferom*", None, "It has no thermal, hyperspectral or interferometric method."),
    (
        "formats?, file types?, (?:geo)?tiffs?, png, jpe?g, jp2, cogs?, netcdf, hdf5?, zips?, drones?, screenshots?",
        None,
        "It reads GeoTIFF, JPEG 2000, PNG, JPEG, WebP and BMP, and folders or zips of band files.",
    ),
    ("export*, shapefiles?, geojson, csv, kml", None, "It exports GeoTIFF masks, GeoJSON, CSV and an HTML report."),
    ("sar, radar, sentinel[- ]?1", None, "It reads radar (SAR) backscatter as well as optical images."),
    (
        "fus[ei]*, combin*, both sensors",
        "optical_sar",
        "It maps water and built-up land from optical and radar together.",
    ),
    ("chang*, compar*, before, deforest*, growth", "change", "It maps change between two images of one place."),
    ("flood*, water, lakes?, rivers?", "grounding", "It maps water from infrared bands or from radar."),
    ("count*", "vqa", "It counts regions that it can measure; a count of small objects is only a model's opinion."),
    (
        "detect*, outlin*, segment*, locat*, box*, masks?, find*",
        "grounding",
        "It outlines land cover from spectral bands, and other things only coarsely.",
    ),
)
_CUED_TOPICS = [(cue(words), capability, answer) for words, capability, answer in _TOPICS]


def images_needed(capability: Capability) -> int:
    return 2 if capability in PAIR_CAPABILITIES else 1


def answer_capability_question(question: str, declared: Sequence[Capability]) -> str:
    lowered = question.lower()
    facts = [
        answer if capability is None or capability in declared else f"This installation cannot {ABILITIES[capability]}."
        for pattern, capability, answer in _CUED_TOPICS
        if pattern.search(lowered)
    ]
    *first, last = [ABILITIES[capability] for capability in declared] or ["run no analysis"]
    listed = f"{', '.join(first)} and {last}" if first else last
    return " ".join([*dict.fromkeys(facts), f"SatQuery can {listed}."])
