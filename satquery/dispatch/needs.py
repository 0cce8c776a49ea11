"""What each method needs of an image. Dispatch checks these before a run, and the methods go by the same."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from satquery.config import AnalysisSettings, VisionSettings
from satquery.dispatch.sizes import require_detail
from satquery.errors import Cannot
from satquery.query.covers import CLASSES_OF, cover_title
from satquery.query.model import Query
from satquery.query.quantities import BANDS, INDICES, OWN_VALUES, RADAR_BANDS, bands_for, catalogue
from satquery.query.tree import cover_in, reads_classes, with_image
from satquery.sources.doubt import Doubt, Option

if TYPE_CHECKING:
    from satquery.sources.scene import Scene

ClassifierKind = Literal["spectral", "learned", "radar", "opinion"]

CORE_BANDS = ("green", "red", "nir")
BURN_BANDS = (*CORE_BANDS, "swir22")
RADAR_COVERS = ("water", "built-up", "land")
_RULE_COVERS = (*RADAR_COVERS, "vegetation", "forest", "cropland", "bare ground", "snow")
_NETWORK_COVERS = ("grass", "shrub", "wetland")
NETWORK_BANDS, NETWORK_PIXELS_M = ("blue", "green", "red", "nir"), (3.0, 30.0)
_PIXEL_SLACK = 1.1  # a grid in degrees has only roughly its sensor's pixel size
MEASURED_COVERS = ("water", "land", "snow", "vegetation")  # by the rules, even where the network can run
_SURFACE_BANDS = ("blue", "green", "red", "nir", "swir16", "swir22")
_OTHER_INDICES = ("evi", "savi", "msavi", "osavi", "fapar", "fcover", "albedo", "coherence")
_BAND_WORDS = {
    "nir": "near-infrared",
    "lwir": "thermal",
    "swir16": "short-wave infrared (1.6 µm)",
    "swir22": "short-wave infrared (2.2 µm)",
}


def is_multispectral(scene: "Scene") -> bool:
    return scene.has(*CORE_BANDS)


def is_reflectance(scene: "Scene") -> bool:
    return scene.units == "reflectance"


def shows_cloud(scene: "Scene") -> bool:
    return scene.has_cloud_mask or (is_reflectance(scene) and scene.has("blue", "green", "red"))


def classifier_kind(scene: "Scene", *, radar: bool) -> ClassifierKind:
    require_imagery(scene)
    return "radar" if radar else "spectral" if is_multispectral(scene) else "opinion"


def network_lacks(scene: "Scene") -> str | None:
    """What the cover network needs and the image lacks, if anything."""
    if missing := [_BAND_WORDS.get(band, band) for band in NETWORK_BANDS if not scene.has(band)]:
        return f"a {' and a '.join(missing)} band"
    if not is_reflectance(scene):
        return "calibrated reflectance"
    (finest, coarsest), size = NETWORK_PIXELS_M, scene.asset.pixel_size_m or 0
    return (
        None if finest / _PIXEL_SLACK <= size <= coarsest * _PIXEL_SLACK else f"pixels of {finest:g} to {coarsest:g} m"
    )


def uses_network(scenes: Sequence["Scene"], settings: AnalysisSettings) -> bool:
    """On all of a step's optical images or on none, since two methods' maps would differ where the ground does not."""
    optical = [scene for scene in scenes if is_multispectral(scene) or scene.has("red")]
    return settings.classifier == "auto" and bool(optical) and not any(map(network_lacks, optical))


def reads_land_use(query: Query) -> bool:
    """Whether it needs a cover that the network tells."""
    seen = [each for each in with_image(query).selections() if getattr(each, "on", None) != "reference"]
    table = query.reducer.reads == "transitions" or (reads_classes(query) and query.on != "reference")
    return table or any(cover_in(each) in CLASSES_OF.keys() - MEASURED_COVERS for each in seen)


def covers_lacking(scene: "Scene", kind: ClassifierKind) -> dict[str, Cannot]:
    """The covers that this kind of classifier cannot tell on the image, and why."""
    name = scene.asset.name
    if kind == "radar":
        lacks = {
            cover: Cannot(
                f"{name} is a radar image, which shows water and built-up land, not {cover}.",
                "Replace it with an optical image.",
            )
            for cover in CLASSES_OF
            if cover not in RADAR_COVERS
        }
        if scene.units != "db":
            reason = f"Built-up land in radar needs calibrated backscatter, and {name} is not calibrated."
            lacks["built-up"] = Cannot(reason, "Supply it in dB or linear power.")
        return lacks
    lacks = {
        cover: Cannot(
            f"The method for {name} cannot tell {cover_title(cover)} from the covers that look like it.",
            "Mark some of it on the map, or attach a reference map that has it.",
        )
        for cover in CLASSES_OF
        if cover not in (*_RULE_COVERS, *(_NETWORK_COVERS if kind == "learned" else ()))
    }
    if kind == "spectral" and not is_reflectance(scene):
        reason = f"Measuring snow needs reflectance, and {name} holds counts."
        lacks["snow"] = Cannot(reason, "Supply a calibrated image, or correct its units.")
    if kind != "opinion" and (missing := missing_bands(scene, ("swir16",), "Measuring snow")):
        lacks["snow"] = missing
    return lacks


def missing_bands(scene: "Scene", bands: Sequence[str], purpose: str) -> Cannot | None:
    if missing := [_BAND_WORDS.get(band, band) for band in bands if not scene.has(band)]:
        return Cannot(
            f"{purpose} needs a {' and a '.join(missing)} band, and {scene.asset.name} has {', '.join(scene.bands)}.",
            "Supply an image that has it, or correct the band names.",
        )
    return None


def require_bands(scene: "Scene", bands: Sequence[str], purpose: str) -> None:
    if missing := missing_bands(scene, bands, purpose):
        raise missing


def require_imagery(scene: "Scene") -> None:
    if scene.asset.modality == "other":
        reason = f"{scene.asset.name} is a class map or an index, not imagery."
        raise Cannot(reason, "Supply the optical or radar image itself.")


def require_optical(scene: "Scene", why: str = "The vision models do not understand radar") -> None:
    require_imagery(scene)
    if scene.asset.modality == "sar":
        reason = f"{why}, and {scene.asset.name} is a radar image."
        raise Cannot(reason, "Replace it with an optical image, or ask about water or built-up land.")


def require_vision(settings: VisionSettings, role: str) -> None:
    if not settings.enabled:
        raise Cannot(
            f"This needs the vision model {getattr(settings, role).name}.", "Set vision.enabled in the config."
        )


def require_scale(scene: "Scene", what: str) -> None:
    if not scene.grid.georeferenced:
        raise Cannot(f"{what} needs a scale, and {scene.asset.name} has none.", "Supply a georeferenced image.")


def require_cloud(scene: "Scene", vision: VisionSettings) -> None:
    require_optical(scene, "Radar sees through cloud")
    if shows_cloud(scene):
        return
    if is_multispectral(scene):
        raise Cannot(
            f"Cloud needs calibrated blue, green and red bands or a cloud mask, and {scene.asset.name} has neither.",
            "Supply the calibrated product, or correct its bands and units.",
        )
    require_vision(vision, "image_text")


def require_burn_scar(scene: "Scene", vision: VisionSettings) -> None:
    require_optical(scene, "Radar does not show a burn scar")
    if is_multispectral(scene):
        require_bands(scene, BURN_BANDS, "Measuring a burn scar")
    else:
        require_vision(vision, "image_text")


def require_thing(scene: "Scene", words: str, vision: VisionSettings) -> None:
    require_optical(scene)
    require_detail(words, scene.asset)
    require_vision(vision, "image_text")


def require_chosen(scene: "Scene", image: int, index: str | None) -> None:
    """Of a file that holds several images. To ask for an index is to choose the variable of that name."""
    for doubt in scene.guesses.unchosen:
        if not (doubt.about == "variable" and doubt.options[0].label.rpartition("/")[2].lower() == index):
            raise doubt.refusal(scene.asset.name, image)


def require_legend(scene: "Scene", image: int, cover: str | None) -> None:
    """Of an image that is a class map. With no cover, any classes at all."""
    if isinstance(found := scene.class_map, Doubt):
        raise found.refusal(scene.asset.name, image)
    if found and cover and cover in found.lacks:
        raise found.lacks[cover]


def require_like_maps(scenes: Sequence["Scene"], *, every_cover: bool) -> None:
    """A class map and an image, or two legends' classes, differ where the ground does not."""
    maps = [scene for scene in scenes if scene.asset.units == "classes"]
    both = " and ".join(scene.asset.name for scene in scenes)
    if maps and len(maps) < len(scenes):
        raise Cannot(
            f"Only one of {both} is a class map.",
            "Attach it as the reference map, or supply two class maps.",
        )
    told = {frozenset(each.covers) for scene in maps if (each := scene.class_map) and not isinstance(each, Doubt)}
    if every_cover and len(told) > 1:
        raise Cannot(
            f"The legends of {both} tell different covers.",
            "Ask about one cover that both have, or give both legends with the same covers.",
        )


def require_temperature(scene: "Scene", image: int) -> None:
    if scene.thermal:
        return
    if len(scene.bands) == 1 and scene.bands[0] in ("unknown", "gray") and scene.asset.modality != "sar":
        units = (Option(f"It is in {each.title()}", {"units": each}) for each in ("kelvin", "celsius"))
        remedy = "If it does, correct its units and any scale. Landsat Level-1 needs the product's MTL file."
        doubt = Doubt("units", "does not say that it holds kelvin or Celsius", remedy, tuple(units))
        raise doubt.refusal(scene.asset.name, image)
    raise Cannot(
        f"Temperature needs a thermal band, and {scene.asset.name} has none on a known scale.",
        "Supply Landsat with ST_B10 or ST_B6, Level-1 with its MTL file, or a file in kelvin or Celsius.",
    )


def require_one_temperature(scenes: Sequence["Scene"]) -> None:
    """The air and the ground's emissivity put several degrees between the two kinds."""
    kinds = {each.thermal.kind: each.asset.name for each in scenes if each.thermal}
    kinds.pop("temperature", None)
    if len(kinds) > 1:
        held = ", and ".join(f"{name} has the {kind}" for kind, name in kinds.items())
        raise Cannot(f"{held}.", "Supply the same product for every date.")


def stored_indices(scene: "Scene") -> list[str]:
    """Those that an index file says it holds."""
    words = [word for label in scene.labels for word in re.findall("[a-z]+2?(?![0-9])|[a-z]+", label.lower())]
    # The catalogue's shortest names are ordinary letters in a file's name.
    return [word for word in words if word in (*INDICES, *_OTHER_INDICES) or (len(word) > 3 and word in catalogue())]


def require_index(scene: "Scene", name: str) -> None:
    asset, bands = scene.asset, bands_for(name)
    if name == OWN_VALUES:
        if len(scene.bands) > 1 or asset.units == "classes":
            raise Cannot(f"{asset.name} is not one band of measured values.", "Name a band or an index.")
    elif asset.units != "index" or name in BANDS:
        require_bands(scene, bands, name.upper())
        wanted = "db" if set(bands) <= set(RADAR_BANDS) else "reflectance"
        if name not in INDICES and bands != ("lwir",) and scene.units != wanted:
            raise Cannot(
                f"{name.upper()} needs calibrated values, and {asset.name} holds none.",
                "Supply the calibrated product, or correct its units and scale.",
            )
    elif (held := stored_indices(scene)) and name not in held:
        raise Cannot(f"{asset.name} holds {held[0].upper()}, not {name.upper()}.", "Supply the bands, or that index.")


def require_comparable(before: "Scene", after: "Scene") -> None:
    """For change of any kind."""
    assets, both = (before.asset, after.asset), f"{before.asset.name} and {after.asset.name}"
    if {asset.modality for asset in assets} == {"optical", "sar"}:
        raise Cannot(
            f"{both} are an optical and a radar image, so only their water can be compared.", "Ask about that."
        )
    if not all(asset.modality == "sar" for asset in assets):
        common_bands(before, after)
    elif all(asset.basis["bands"] != "unknown" for asset in assets) and not set(before.bands) & set(after.bands):
        raise Cannot(
            f"{both} have no polarisation in common, so they differ even where the ground did not change.",
            "Supply the same polarisation of both, or ask about water.",
        )


def common_bands(before: "Scene", after: "Scene") -> list[str] | None:
    """None stands for every band, in order."""
    surface = [band for band in _SURFACE_BANDS if before.has(band) and after.has(band)]
    if len(surface) >= 3:
        return surface
    if named := [band for band in before.bands if band in after.bands and band != "unknown"]:
        return named
    if len(before.bands) == len(after.bands):
        return None
    raise Cannot(
        f"{before.asset.name} and {after.asset.name} have no band in common.",
        "Supply two of the same kind, or correct their band names.",
    )
