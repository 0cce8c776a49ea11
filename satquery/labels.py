"""The closed vocabularies. Their order is the order of the model's outputs."""

from typing import Literal, get_args

Task = Literal["vqa", "caption", "grounding", "change", "optical_sar", "unsupported"]
Modality = Literal["optical", "sar", "optical_sar", "unknown"]
Capability = Literal["vqa", "caption", "grounding", "change", "change_vqa", "optical_sar"]
Wanted = Capability | Literal["unsupported"]
ImageKind = Literal["optical", "sar", "other", "unknown"]
Basis = Literal["read", "assumed", "corrected", "unknown"]  # of a belief about an image
Relation = Literal["temporal", "cross_modal", "identical", "disjoint", "unknown"]
Topic = Literal[
    "forecast", "heights", "beyond", "fetching", "series", "languages", "other_sensors", "formats", "sizes", "sensors",
    "radar", "resolution", "places", "exports", "zones", "units", "indices", "covers", "fusion", "change", "water",
    "burn", "cloud", "counting", "locating", "describing", "accuracy", "privacy", "cost", "programs", "speed",
    "statistics", "layers", "reference",
]  # fmt: skip

TASKS: tuple[Task, ...] = get_args(Task)
MODALITIES: tuple[Modality, ...] = get_args(Modality)
CAPABILITIES: tuple[Capability, ...] = get_args(Capability)
IMAGE_KINDS: tuple[ImageKind, ...] = get_args(ImageKind)
FLAGS = ("temporal", "spatial_output", "language_output")
PAIR_CAPABILITIES: tuple[Capability, ...] = ("change", "change_vqa", "optical_sar")
EXPORTS = {  # the files that are offered for download, by their keys in `files`
    "classes": "Class raster",
    "geopackage": "GeoPackage",
    "mask": "GeoTIFF mask",
    "geojson": "GeoJSON",
    "table": "Regions CSV",
    "figures": "Figures CSV",
    "histogram": "Histogram CSV",
    "index": "Index raster",
    "confidence": "Confidence raster",
    "marks": "Marks",
    "checked": "Checked points",
    "report": "HTML report",
}
