import json

import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.crs import CRS
from rasterio.enums import Resampling

from satquery import SatQueryError
from satquery.config import load_config
from satquery.query.covers import CLASS_NAMES
from satquery.sources.grid import Grid
from satquery.sources.reference.covers import LEGEND_COVERS, cover_named
from satquery.sources.reference.given import given_reference, local_reference
from satquery.sources.reference.opening import open_reference
from satquery.sources.reference.own_legend import read_legend
from tests.scenes import UTM, optical_tiff, origin, write_tiff

LIMITS = load_config().limits
GRID = Grid(64, 64, origin(), CRS.from_string(UTM))


def stripes(*codes, dtype="uint8"):
    """64 × 64, with a run of rows for each code."""
    return np.array(codes, dtype)[np.arange(64) * len(codes) // 64, None].repeat(64, axis=1)


def opened(path, legend=None):
    return open_reference(given_reference(path, legend), LIMITS)


def covers_down(reference, grid=GRID):
    return [CLASS_NAMES.get(place, "no data") for place in dict.fromkeys(reference.read(grid)[:, 0].tolist())]


@pytest.mark.parametrize(
    ("name", "tags", "codes", "legend", "assumed", "covers"),
    [
        ("ESA_WorldCover_10m_Map", {}, (80, 40), "ESA WorldCover", False, ["water", "cropland"]),
        ("a", {"title": "ESA WorldCover product"}, (95,), "ESA WorldCover", False, ["forest"]),
        ("a", {}, (10, 30, 80), "ESA WorldCover", True, ["forest", "grass", "water"]),
        ("DW_2024", {}, (0, 1), "Dynamic World", False, ["water", "forest"]),
        ("a", {}, (0, 1, 4, 7), "Dynamic World", True, ["water", "forest", "cropland", "bare ground"]),
    ],
)
def test_known_codes_are_recognised(tmp_path, name, tags, codes, legend, assumed, covers):
    reference = opened(write_tiff(tmp_path / f"{name}.tif", stripes(*codes), tags=tags))
    assert (reference.legend_name, covers_down(reference)) == (legend, covers)
    assert ["assumed" in warning for warning in reference.warnings] == [True] * assumed


@pytest.mark.parametrize("codes", [(0, 1), (0, 1, 2, 3), (1, 2, 5, 7, 8), (0, 100), (11, 41, 82)])
def test_codes_that_could_be_anybodys_need_a_legend(tmp_path, codes):
    with pytest.raises(SatQueryError, match=f"has the codes {codes[0]}, {codes[1]}.*give its legend"):
        opened(write_tiff(tmp_path / "midwest.tif", stripes(*codes)))


def test_a_name_does_not_outrank_the_values(tmp_path):
    with pytest.raises(SatQueryError, match="give its legend"):
        opened(write_tiff(tmp_path / "worldcover_reclassified.tif", stripes(0, 1, 2)))


def test_unknown_codes_and_hidden_water_are_not_judged_and_are_said(tmp_path):
    reference = opened(write_tiff(tmp_path / "dynamic_world.tif", stripes(0, 1, 4, 42), nodata=0))
    assert [CLASS_NAMES.get(place, "no data") for place in reference.read(GRID)[::16, 0]] == [
        "no data",
        "forest",
        "cropland",
        "no data",
    ]
    assert "(42)" in reference.warnings[0] and "declares 0 as no data, though that is water" in reference.warnings[1]


@pytest.mark.parametrize(
    "legend",
    [
        "1=water, 2=forest, 3=forest",
        " 1: Lakes; 2,3 : Tree cover ",
        "water=1, forest=2, woods=3",
        "1 water\n2 forest\n3 forest",
        '{"1": "water", "2": "trees", "3": "mangroves"}',
        {1: "WATER", "2": "forest", np.uint8(3): "Woodland"},
        {"water": 1, "forest": 2, "trees": 3},
    ],
)
def test_a_legend_as_text_or_a_mapping(legend):
    assert read_legend(legend).covers == ((1, "water"), (2, "forest"), (3, "forest"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("code,name\n1,water\n2,forest\n", "utf-8-sig"),
        ("Légende: 2024;;\n\nCLASS;COLOUR;VALUE\r\nWater;#0000ff;1\r\n;;\r\nForêt (forest);#00ff00;2\r\n", "cp1252"),
        ("OID\tValue\tCount\tName\n0\t1\t523\tOpen water\n1\t2\t99\tMixed forest\n", "utf-16"),
        ("# QGIS colour map\nINTERPOLATION:EXACT\n1,0,0,255,255,Water\n2,0,99,0,255,Trees\n", "utf-8"),
        (json.dumps({"classes": [{"id": 7, "value": 1, "name": "water"}, {"value": 2, "name": "trees"}]}), "utf-8"),
    ],
)
def test_a_legend_as_a_file(tmp_path, text, encoding):
    (path := tmp_path / "legend.csv").write_bytes(text.encode(encoding))
    assert (
        read_legend(path).covers
        == read_legend(local_reference(path, str(path)).legend).covers
        == ((1, "water"), (2, "forest"))
    )


@pytest.mark.parametrize(
    ("legend", "message"),
    [
        ("1=water, 2=eau", "does not know .“eau”"),
        ("1=water, 1=forest", "as both water and forest"),
        ("missing.csv", "not known, and lists no codes"),
        ("{1: water}", "not valid JSON"),
        ({"a": "water"}, "whole number"),
        ("0=no data", "names no cover"),
        (7, "is a int"),
    ],
)
def test_a_bad_legend_names_its_fault(legend, message):
    with pytest.raises(SatQueryError, match=message):
        read_legend(legend)


@pytest.mark.parametrize(
    ("words", "cover"),
    [
        ("Flooded vegetation", "wetland"),
        ("Bare / sparse vegetation", "bare ground"),
        ("non-forest", "other land"),
        ("Tree crops", "cropland"),
        ("Permanent water bodies", "water"),
        ("Built_Area", "built-up"),
        ("land", "other land"),
        *((cover, cover) for cover in LEGEND_COVERS),
    ],
)
def test_a_covers_other_names(words, cover):
    assert cover_named(words) == cover


def test_what_is_no_class_map_is_refused(tmp_path):
    noise = np.random.default_rng(0).random((64, 64), "float32")
    faults = {
        optical_tiff(tmp_path / "a.tif"): "it has 4 bands",
        write_tiff(tmp_path / "b.tif", noise): "not whole numbers",
        write_tiff(tmp_path / "c.tif", (noise * 200).astype("uint8")): "200 different values",
        write_tiff(tmp_path / "d.tif", stripes(0), nodata=0): "holds no data",
    }
    for path, fault in faults.items():
        with pytest.raises(SatQueryError, match=fault):
            opened(path, "worldcover")


def test_the_label_band_is_found_among_probabilities(tmp_path):
    bands = np.stack([np.full((64, 64), 0.3, "float32"), stripes(0, 6, dtype="float32")])
    path = write_tiff(tmp_path / "a.tif", bands, ("water", "label"))
    assert covers_down(opened(path, "Dynamic World")) == ["water", "built-up"]


def test_averaged_overviews_make_no_new_class(tmp_path):
    codes = np.where(np.indices((256, 256))[1] % 2, 10, 70).astype("uint8")  # their mean is cropland
    path = write_tiff(tmp_path / "worldcover.tif", codes, transform=origin(pixel=2.5))
    with rasterio.open(path, "r+") as file:
        file.build_overviews([2, 4], Resampling.average)
    assert covers_down(opened(path)) in (["forest"], ["snow"])


def test_a_picture_must_have_the_images_size(tmp_path):
    Image.fromarray(stripes(1, 2)).convert("RGB").save(tmp_path / "a.png")
    reference = opened(tmp_path / "a.png", "1=water, 2=crops")
    reference.require_on(GRID)
    assert covers_down(reference) == ["water", "cropland"]
    assert covers_down(reference, GRID.window(0, 40, 64, 8)) == ["cropland"]
    with pytest.raises(SatQueryError, match="64 × 64 pixels are not the image's 32 × 64"):
        reference.require_on(GRID.resized(32, 64))


def test_it_is_opened_again_only_when_the_file_or_legend_changes(tmp_path):
    path = write_tiff(tmp_path / "a.tif", stripes(1, 2))
    first = opened(path, {1: "water"})
    assert opened(path, "1=lake") is first and opened(path, "1=forest") is not first
    write_tiff(path, stripes(2, 1, 1), compress="deflate")
    assert covers_down(opened(path, {1: "water"})) == ["no data", "water"]
