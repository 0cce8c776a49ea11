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


def refusal(path, legend=None):
    with pytest.raises(SatQueryError) as caught:
        opened(path, legend)
    return caught.value


def chosen(path, error):
    """The covers that each of a refusal's choices gives."""
    return {each.label: covers_down(opened(path, each.arguments["reference_legend"])) for each in error.choices}


@pytest.mark.parametrize(
    ("name", "tags", "codes", "legend", "covers"),
    [
        ("ESA_WorldCover_10m_Map", {}, (80, 40), "worldcover", ["water", "cropland"]),
        ("a", {"title": "ESA WorldCover product"}, (95,), "worldcover", ["forest"]),
        ("a", {}, (95, 30, 80), "worldcover", ["forest", "grass", "water"]),
        ("DW_2024", {}, (0, 1), "dynamic-world", ["water", "forest"]),
        ("33T_20230101-20240101", {}, (1, 5, 7, 0), "esri", ["water", "cropland", "built-up", "no data"]),
        ("U2018_CLC2018_V2020_20u1", {}, (40, 12, 25, 48), "corine", ["water", "cropland", "forest", "no data"]),
        ("a", {}, (511, 231, 112), "corine", ["water", "grass", "built-up"]),
        ("nlcd_2021_land_cover", {}, (11, 82), "nlcd", ["water", "cropland"]),
        ("a", {}, (11, 22, 41, 82), "nlcd", ["water", "built-up", "forest", "cropland"]),
        ("brasil_coverage_2022", {}, (33, 3, 15, 39), "mapbiomas", ["water", "forest", "grass", "cropland"]),
        ("seasonality_10E_50Nv1_4_2021", {}, (12, 0, 1, 3), "jrc-seasonality", ["water", "other land"]),
        ("transitions_10E_50Nv1_4_2021", {}, (1, 7, 0, 3), "jrc-transitions", ["water", "other land"]),
        ("JRC_occurrence", {}, (98, 0, 4), "jrc-occurrence", ["water", "other land"]),
    ],
)
def test_a_file_that_proves_its_legend_needs_none(tmp_path, name, tags, codes, legend, covers):
    reference = opened(write_tiff(tmp_path / f"{name}.tif", stripes(*codes, dtype="uint16"), tags=tags))
    assert (reference.classes.codes.key, covers_down(reference), reference.warnings) == (legend, covers, ())
    assert read_legend(legend) == read_legend(reference.legend_name) == (reference.classes.codes,)


def test_a_colour_table_proves_a_legend(tmp_path):
    path = write_tiff(tmp_path / "a.tif", stripes(1, 5, 7))
    with rasterio.open(path, "r+") as file:
        file.write_colormap(1, {1: (65, 155, 223), 5: (228, 150, 53), 7: (196, 40, 27)})
    assert covers_down(opened(path)) == ["water", "cropland", "built-up"]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        *(
            ("midwest", codes)
            for codes in [(0, 1), (0, 1, 4, 7), (1, 2, 5, 7, 0), (0, 100), (11, 41, 82), (10, 20, 60)]
        ),
        ("worldcover_reclassified", (0, 1, 2)),
        ("dw_water_mask", (0, 1)),
        ("corine_2018", (1, 2, 3, 5)),
        ("CLCplus_2021", (1, 7, 10)),
        ("dw_or_esri", (1, 2, 5)),
    ],
)
def test_codes_that_could_be_anybodys_are_asked_about(tmp_path, name, codes):
    path = write_tiff(tmp_path / f"{name}.tif", stripes(*codes), tags={"TIFFTAG_SOFTWARE": "Esri"})
    assert "give its legend" in refusal(path).message


def test_each_legend_that_fits_is_a_choice(tmp_path):
    path = write_tiff(tmp_path / "a.tif", stripes(1, 5, 0))
    found = chosen(path, refusal(path))
    assert found["Esri land cover"] == ["water", "cropland", "no data"]
    assert found["Dynamic World"] == ["forest", "shrub", "water"] and "NLCD" not in found


@pytest.mark.parametrize(
    ("name", "codes", "nodata", "legend", "outcomes"),
    [
        ("dynamic_world", (0, 1), 0, None, [["water", "forest"], ["no data", "forest"]]),
        ("worldcover", (80, 10, 10, 20, 42), None, None, [["water", "forest", "shrub", "other land"]]),
        ("a", (1, 0), None, "1=water", [["water", "other land"], ["water", "no data"]]),
        ("a", (1, 2), None, "1=water, 2=former forest", [["water", "forest"], ["water", "other land"]]),
        ("a", (1, 2), None, "1,2,crops\n2,1,water", [["cropland", "water"], ["water", "cropland"]]),
        ("gsw_occurrence", (60, 0), None, None, [["water", "other land"], ["other land"]]),
    ],
)
def test_what_is_in_doubt_is_settled_by_a_choice(tmp_path, name, codes, nodata, legend, outcomes):
    path = write_tiff(tmp_path / f"{name}.tif", stripes(*codes), nodata=nodata)
    assert list(chosen(path, refusal(path, legend)).values())[: len(outcomes)] == outcomes


def test_a_legend_outranks_the_no_data_value_and_needs_only_the_maps_codes(tmp_path):
    path = write_tiff(tmp_path / "a.tif", stripes(1, 0), nodata=0)
    assert covers_down(opened(path, "0=land, 1=water, 2=eau")) == ["water", "other land"]
    assert covers_down(opened(path, "1=water")) == ["water", "no data"]


def test_the_maps_values_pick_the_column_of_codes(tmp_path):
    table = (
        "GRID_CODE,CLC_CODE,LABEL1,LABEL3\n18,231,Agricultural areas,Pastures\n14,213,Agricultural areas,Rice fields"
    )
    for codes in (18, 14), (231, 213):
        assert covers_down(opened(write_tiff(tmp_path / f"{codes}.tif", stripes(*codes)), table)) == [
            "grass",
            "cropland",
        ]


def test_dynamic_worlds_probabilities_give_its_classes(tmp_path):
    names = (
        "bare",
        "built",
        "crops",
        "flooded_vegetation",
        "grass",
        "shrub_and_scrub",
        "snow_and_ice",
        "trees",
        "water",
    )
    odds = np.stack([np.where(stripes(8, 2, 9) == band, 0.6, 0.05) for band in range(9)]).astype("float32")
    odds[:, stripes(8, 2, 9) == 9] = 0
    assert covers_down(opened(write_tiff(tmp_path / "a.tif", odds, names))) == ["water", "cropland", "no data"]


@pytest.mark.parametrize(
    "legend",
    [
        "1=water, 2=forest, 3=forest",
        " 1: Lakes; 2,3 : Tree cover ",
        "water=1, forest=2, woods=3",
        "1=water, 2-3=forest",
        "1 = water; 2 to 3 = forest",
        "water=1, forest=2–3",
        "code,name\n1,water\n2-3,forest",
        "min,max,name\n1,1,water\n2,3,forest",
        '{"water": [1], "forest": [2, 3]}',
        {1: "water", range(2, 4): "forest"},
        "1 water\n2 forest\n3 forest",
        '{"1": "water", "2": "trees", "3": "mangroves"}',
        {1: "WATER", "2": "forest", np.uint8(3): "Woodland"},
        {"water": 1, "forest": 2, "trees": 3},
    ],
)
def test_a_legend_as_text_or_a_mapping(legend):
    assert read_legend(legend)[0].covers == ((1, "water"), (2, "forest"), (3, "forest"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("code,name\n1,water\n2,forest\n", "utf-8-sig"),
        ("Légende: 2024;;\n\nCLASS;COLOUR;VALUE\r\nWater;#0000ff;1\r\n;;\r\nForest;#00ff00;2\r\n", "cp1252"),
        ("fid,class,label\n1,2,forest\n2,1,water\n", "utf-8"),
        (",class,pixel count,label\n0,2,1,forest\n1,1,2,water\n", "utf-8"),
        ("fid,class,label,area\n-,-,-,ha\n1,2,forest; mixed,3\n2,1,water,4\n", "utf-8"),
        ("OID\tValue\tCount\tName\n0\t1\t523\tOpen water\n1\t2\t99\tMixed forest\n", "utf-16"),
        ("# QGIS colour map\nINTERPOLATION:EXACT\n1,0,0,255,255,Water\n2,0,99,0,255,Trees\n", "utf-8"),
        (json.dumps({"classes": [{"id": 7, "value": 1, "name": "water"}, {"value": 2, "name": "trees"}]}), "utf-8"),
    ],
)
def test_a_legend_as_a_file(tmp_path, text, encoding):
    (path := tmp_path / "legend.csv").write_bytes(text.encode(encoding))
    assert (
        read_legend(path)[0].covers
        == read_legend(local_reference(path, str(path)).legend)[0].covers
        == ((1, "water"), (2, "forest"))
    )


@pytest.mark.parametrize(
    ("legend", "message"),
    [
        ("0-49=land, >=50=water", "range with one end"),
        ("9-2=water", "lower end first"),
        ("0-9999999=water", "over 131,072 codes"),
        ("fid,label\n1,water\n2,forest", "no column of codes"),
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
        *((words, "other land") for words in ("Land without water", "no open water", "NonWater", "water-free land")),
        *((words, "other land") for words in ("Not flooded", "land other than forest", "dry land")),
        ("Non-irrigated arable land", "cropland"),
        ("Non-forest vegetation", "other vegetation"),
        ("Water without vegetation", "water"),
        ("Water treatment plant", "built-up"),
        ("Artificial lake", "water"),
        ("Developed, Open Space", "built-up"),
        ("Barren Land (Rock/Sand/Clay)", "bare ground"),
        ("Emergent Herbaceous Wetlands", "wetland"),
        ("Herbaceous vegetation", "grass"),
        ("Transitional woodland-shrub", "shrub"),
        ("Cloud forest", "forest"),
        ("Cloud shadow", "no data"),
        *((words, None) for words in ("Former forest", "Forest loss", "Forest to cropland", "Solar farm", "Dry lake")),
        *(
            (words, None)
            for words in ("Seasonal water", "Tree cover < 10%", "Water / built-up", "not land", "treeless")
        ),
        *((words, None) for words in ("non-permanent water", "Water: no", "Land with water", "flooded field")),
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
    first = opened(path, {1: "water", 2: "no data"})
    assert opened(path, "1=open water, 2=cloud") is first and opened(path, "1-2=forest") is not first
    write_tiff(path, stripes(2, 1, 1), compress="deflate")
    assert covers_down(opened(path, {1: "water", 2: "no data"})) == ["no data", "water"]
