import datetime as dt
import json
import pickle
import re
import socket
from pathlib import Path
from urllib.parse import parse_qs

import numpy as np
import pytest
import rasterio
import yaml
from typer.testing import CliRunner

from satquery import Found, Router, SatQueryError
from satquery.cli import app
from satquery.progress import Cancelled
from tests.scenes import COVERS, SPECTRUM, UTM, origin
from tests.stac import BORDER, NORTH, VALLEY, WEST, item, serving, write_cog

WATER = {"where": {"is": "cover", "name": "water"}}


@pytest.fixture
def router(catalogue, cache):
    return Router(catalogue.config(retries=1))


def one(router, day, area=VALLEY):
    (found,) = router.find(area, day, day)
    return found


def test_passes_are_ranked_by_the_area_and_not_by_the_tile(router, catalogue):
    found = router.find(VALLEY, "2024-05-01", dt.date(2024, 5, 19))
    assert [(each.id, each.date) for each in found] == [
        ("dry", "2024-05-05"),
        ("cloudy", "2024-05-10"),
        ("sliver", "2024-05-15"),
    ]
    shares = [(each.cloud_share, each.missing_share) for each in found]
    assert np.allclose(shares, [(0, 0), (0.5, 0), (0, 2 / 3)], atol=0.01)
    search, *files = catalogue.requests()
    assert set(parse_qs(search["query"])) == {"bbox", "datetime", "collections", "limit"}
    assert all(each["path"].endswith("_scl.tif") or each["bytes"] <= 2**15 for each in files)  # only headers


def test_a_found_pair_gives_the_flood_and_credits_its_items(router, tmp_path):
    pair = [one(router, day) for day in ("2024-05-25", "2024-05-05")]
    report = router.ask("How much was flooded?", pair, out=tmp_path)
    assert report.results[0].value == pytest.approx(100, rel=0.02)
    assert [(each.sensor, each.units, each.date, each.warnings) for each in report.assets] == [
        ("Sentinel-2", "reflectance", found.date, []) for found in pair
    ]
    page = Path(report.files["report"]).read_text()
    assert "Cut from flooded" in page and "Cut from dry," in page and "Copernicus Sentinel data 2024" in page


def test_found_imagery_stands_for_the_days_near_it(router):
    pair = [one(router, day) for day in ("2024-05-05", "2024-05-25")]
    (result,) = router.ask("How much was flooded between 8 May 2024 and 24 May 2024?", pair).results
    assert result.value == pytest.approx(100, rel=0.02)
    assert "the imagery of 2024-05-05 and 2024-05-25 is used instead" in result.warnings[0]
    for days in ("1 May 2024 and 8 May 2024", "1 April 2024 and 24 May 2024", "4 May and 24 May", "8 May and 26 May"):
        (result,) = router.ask(f"How much was flooded between {days}?", pair).results
        assert (result.value, result.answer[:25]) == (None, "No attached image is from")
    (choice,) = result.choices
    assert choice.label == "Compare 2024-05-05 with 2024-05-25"
    assert router.ask("", pair, **choice.arguments).results[0].value == pytest.approx(100, rel=0.02)


def test_one_days_figure_is_never_another_days(router):
    pair = [one(router, day) for day in ("2024-05-05", "2024-05-25")]
    (result,) = router.ask("How much water was there on 19 May 2024?", pair).results
    values = {each.label: router.ask("", pair, **each.arguments).results[0].value for each in result.choices}
    assert (result.value, values) == (None, pytest.approx({"Use 2024-05-05": 30, "Use 2024-05-25": 130}, rel=0.02))


def test_a_users_own_images_stand_only_for_their_own_days(router):
    paths = [one(router, day).download() for day in ("2024-05-05", "2024-05-25")]
    with rasterio.open(paths[0], "r+") as file:
        file.update_tags(SATQUERY_ORIGIN="")
    assert router.ask("How much was flooded between 8 May 2024 and 25 May 2024?", paths).results[0].value is None


def test_a_full_disk_caches_nothing(router, cache):
    resource = pytest.importorskip("resource")
    found, limits = one(router, "2024-05-05"), resource.getrlimit(resource.RLIMIT_FSIZE)
    size = (path := found.download()).stat().st_size
    path.unlink()
    resource.setrlimit(resource.RLIMIT_FSIZE, (size - 2000, limits[1]))
    try:
        with pytest.raises(SatQueryError, match="cannot be written"):
            found.download()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(cache.rglob("*.tif")) == []


def test_a_found_survives_pickling_and_explains_that_its_fields_alone_do_not(router):
    found = one(router, "2024-05-05")
    assert pickle.loads(pickle.dumps(found)).download() == found.download()
    with pytest.raises(SatQueryError, match="call find again"):
        Found(**found.model_dump()).download()


def test_its_cloud_is_left_out(router):
    result = router.ask("", one(router, "2024-05-10"), query=WATER).results[0]
    assert (result.value, result.figures["cloud_share"]) == (0, pytest.approx(0.5, abs=0.01))
    assert re.search(r"66\.\d% of the area has no data", str(router.ask("", one(router, "2024-05-15"), query=WATER)))


@pytest.mark.parametrize("day", ["2024-05-05", "2022-05-05"])
def test_the_declared_offset_is_used_unless_the_pixels_deny_it(router, day):
    found = one(router, day)
    with rasterio.open(found.download()) as file:
        assert file.descriptions == (*SPECTRUM, "scl")
        assert np.median(file.read()[:6, 10:90, 10:90], axis=(1, 2)) == pytest.approx(COVERS["forest"][0], rel=0.01)
    assert router.ask("", found, query=WATER).results[0].warnings == []


def test_tiles_are_joined_across_utm_zones_each_with_its_own_offset(router):
    found = one(router, "2024-05-05", BORDER)
    assert (found.items, found.missing_share) == (["zone-31", "zone-32"], 0)
    result = router.ask("", found, query=WATER).results[0]
    assert (result.value, result.figures["patch_count"]) == (pytest.approx(64, rel=0.02), 1)


def test_the_image_is_cut_to_a_circle_a_file_or_another_image(router, tmp_path):
    def river(area):
        (result,) = router.ask("", one(router, "2024-05-05", area), query=WATER).results
        assert result.warnings == []  # the corners around the area are not missing data
        return result.value

    lon, lat = rasterio.warp.transform(UTM, "EPSG:4326", [WEST + 1500], [NORTH - 1050])
    assert river((lon[0], lat[0], 0.5)) == pytest.approx(10, rel=0.01)
    corners = [(WEST, NORTH), (WEST + 2100, NORTH), (WEST, NORTH - 2100), (WEST, NORTH)]
    triangle = rasterio.warp.transform_geom(UTM, "EPSG:4326", {"type": "Polygon", "coordinates": [corners]})
    (tmp_path / "district.geojson").write_text(json.dumps(triangle))
    assert river(tmp_path / "district.geojson") == pytest.approx(10.5, rel=0.01)
    first = one(router, "2024-05-25").download()
    with rasterio.open(first) as mine, rasterio.open(one(router, "2024-05-05", first).download()) as other:
        assert (mine.transform, mine.shape) == (other.transform, other.shape)


def test_every_page_is_read_and_the_passes_examined_are_limited(catalogue):
    found = Router(catalogue.config(max_passes=3)).find(VALLEY, "2020", "2020")
    assert len(found) == 3
    assert found[0].warnings[0].startswith("Of 120 passes, only the 3")


def test_a_cut_out_is_kept_for_offline_use_and_the_cache_is_bounded(catalogue, cache):
    first, *others = Router(catalogue.config(cache_mb=0.1)).find(VALLEY, "2024-05", "2024-05")
    path = first.download()
    catalogue.requests()
    assert (first.download(), catalogue.requests()) == (path, [])
    assert set(cache.rglob("*.tif")) == {path}
    (path.parents[1] / ".DS_Store").touch()
    later = [each.download() for each in others]
    assert set(cache.rglob("*.tif")) == set(later[-2:])


def test_five_kilometres_read_under_a_twentieth_of_a_tile(tmp_path, cache):
    """The worst case: the area lies on the corner of four of the 1,024-pixel blocks that the real files have."""
    tile, west, north = item(tmp_path, "tile", "2024-05-05"), WEST - 51_200, NORTH + 51_200
    block = np.random.default_rng(0).integers(1300, 1316, (1098, 1098), "uint16")
    for name, values, pixel in (("fine", np.tile(block, (10, 10)), 10), ("coarse", np.tile(block, (5, 5)), 20)):
        quick = {"compress": "zstd", "overviews": "none"}  # overviews would only add to the tile's bytes
        write_cog(tmp_path / f"{name}.tif", values, UTM, origin(west, north, pixel), 1024 * 10 // pixel, **quick)
    write_cog(tmp_path / "classes.tif", np.full((5490, 5490), 4, "uint8"), UTM, origin(west, north, 20), 512)
    files = dict(zip(tile["assets"], ["fine"] * 4 + ["coarse"] * 2 + ["classes"], strict=True))
    for band, name in files.items():
        tile["assets"][band]["href"] = f"FILES/{name}.tif"
    area = rasterio.warp.transform_bounds(UTM, "EPSG:4326", WEST - 2500, NORTH - 2500, WEST + 2500, NORTH + 2500)
    with serving(tmp_path, [tile]) as served:
        path = one(Router(served.config()), "2024-05-05", area).download()
        read = sum(each["bytes"] for each in served.requests())
    with rasterio.open(path) as file:
        assert (file.read(1, masked=True) >= 300).sum() == pytest.approx(500**2, rel=0.01)
    assert read < 0.05 * sum((tmp_path / f"{name}.tif").stat().st_size for name in files.values())


@pytest.mark.parametrize(
    ("month", "fault"),
    [
        ("2021-01", "red asset of bills is not at an http"),
        ("2021-02", "scl asset of local is not at an http"),
        ("2021-03", "is on localhost, which is not listed in catalogue.hosts"),
        ("2021-04", r"scl asset of lost is not on its server \(HTTP 404\)"),
        ("2021-06", "red asset of no-red is missing"),
        ("2019-01", "has no imagery from 2019-01-01 to 2019-01-31 .* have gaps"),
    ],
)
def test_what_cannot_be_used_is_named(router, month, fault):
    with pytest.raises(SatQueryError, match=fault):
        router.find(VALLEY, month, month)


def test_one_bad_pass_does_not_end_a_search(router):
    (found,) = router.find(VALLEY, "2021", "2021")
    assert (found.id, found.warnings[0][:30]) == ("whole", "5 of 6 passes could not be use")


@pytest.mark.parametrize(
    ("on", "how", "fault"),
    [
        ("search", 429, r"limiting requests \(HTTP 429, 2 tries\)"),
        ("search", 503, r"is failing \(HTTP 503"),
        ("search", 404, "refused the search .* check catalogue.url"),
        ("search", 200, "reply that is empty"),
        ("search", "slow", "did not answer within 0.5 s"),
        ("_nir", 500, "is failing"),
        ("_nir", 404, "nir asset of dry is not on its server"),
        ("_nir", "cut", "cut short"),
        ("_nir", "whole", "sends only whole files"),
        ("_nir", "http://localhost:9/nir.tif", "not listed in catalogue.hosts"),
    ],
)
def test_a_failure_has_a_message_and_leaves_nothing(catalogue, cache, on, how, fault):
    catalogue.misbehave(on, how, after=2 * (on == "_nir"))  # past the headers, so inside GDAL's read
    router = Router(catalogue.config(retries=1, timeout_seconds=0.5 if how == "slow" else 20))
    with pytest.raises(SatQueryError, match=fault) as raised:
        one(router, "2024-05-05").download()
    assert (raised.value.code, list(cache.iterdir())) == ("download_failed", [])


def test_a_passing_fault_is_retried(router, catalogue):
    catalogue.misbehave("search", 429, times=1)
    assert one(router, "2024-05-05").id == "dry"


def test_no_network():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        router = Router({"catalogue": {"url": f"http://127.0.0.1:{closed.getsockname()[1]}", "retries": 0}})
        with pytest.raises(SatQueryError, match="cannot be reached; connect to the internet"):
            one(router, "2024-05-05")


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ({"max_mb": 0.2}, "catalogue.max_mb"),
        ({"max_seconds": 1e-9}, "catalogue.max_seconds"),
        ({"max_items": 1}, "catalogue.max_items"),
        ({"max_km2": 4}, "box of 9 km², over 4"),
        ({"enabled": False}, "turned off"),
    ],
)
def test_the_limits(catalogue, cache, settings, fault):
    with pytest.raises(SatQueryError, match=fault):
        one(Router(catalogue.config(**settings)), "2024-05-05").download()
    assert list(cache.iterdir()) == []
    if "enabled" in settings or "max_km2" in settings:
        assert catalogue.requests() == []


def test_cancelling_does_not_wait_for_a_server_that_stalls(router, catalogue):
    catalogue.misbehave("search", "slow")
    seen = []

    def progress(share, message):
        seen.append(message)
        if len(seen) == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        router.find(VALLEY, "2024", "2024", progress=progress)
    assert [(each["path"], each["bytes"]) for each in catalogue.requests()] == [("/search", 0)]


def test_cancelling_in_the_middle_leaves_nothing(router, cache):
    found = one(router, "2024-05-05")

    def progress(share, message):
        if share > 0.4:
            raise Cancelled

    with pytest.raises(Cancelled):
        found.download(progress)
    assert list(cache.iterdir()) == []


def test_from_the_command_line(catalogue, cache, tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(catalogue.config()))

    def run(*words):
        return CliRunner().invoke(app, [*map(str, words), "--config", str(tmp_path / "config.yaml"), "--json"])

    def flooded(*words):
        asked = run("ask", *words)
        return round(json.loads(asked.stdout)["results"][0]["value"]), asked.stderr

    area, question, after = ",".join(map(str, VALLEY)), "How much was flooded?", tmp_path / "after.tif"
    value, said = flooded(question, "--area", area, "--dates", "8 May 2024", "2024-05-24")
    assert (value, "Found     2024-05-05, for 2024-05-08: 0% cloud" in said, "Warning" in said) == (100, True, False)
    value, said = flooded("--dates=2024-05-19", "2024-05-21", question, "--area", area)
    assert value == 100 and "Found     2024-05-05" in said and "Found     2024-05-25" in said
    assert run("ask", question, "--area", area, "--dates", "2024-05-08", "2024-05-28").exception.code == "no_imagery"
    listed = run("find", area, "May 2024", "--out", after)
    assert [each["id"] for each in json.loads(listed.stdout)] == ["flooded", "dry", "cloudy", "sliver"]
    for near in ("2024-05-19", "2024-05"):  # the attached image's own pass is the best, and would show no change
        value, said = flooded("--dates", near, question, after)
        assert value == 100 and "Found     2024-05-05" in said
    assert (
        "under half of the area" in run("ask", "Any water?", "--area", area, "--dates", "2024-05-14..2024-05-16").stderr
    )
    for west in (["find", "-0.4,39.4,2km", "2024"], ["ask", question, "--area", "-0.4,39.4,2km", "--dates", "2024"]):
        assert run(*west).exception.code == "no_imagery"


def test_a_series_of_each_months_clearest_pass(router, catalogue, tmp_path):
    found = router.find(VALLEY, "2022-05", "2024-05", monthly=True)
    assert [each.id for each in found] == ["old", "year-before", "flooded"]
    assert "no pass in 2022-06, 2022-07" in found[0].warnings[-1]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(catalogue.config()))
    words = ["--area", ",".join(map(str, VALLEY)), "--dates", "2022-05", "2024-05", "--monthly", "--json"]
    query = json.dumps(WATER | {"per_date": "most"})
    asked = CliRunner().invoke(app, ["ask", "--query", query, *words, "--config", str(tmp_path / "config.yaml")])
    assert json.loads(asked.stdout)["results"][0]["value"] == "2024-05-25"

    catalogue.requests()
    for limit in ({"max_months": 11}, {"cache_mb": 1}):
        with pytest.raises(SatQueryError, match=next(iter(limit))):
            Router(catalogue.config(**limit)).find(VALLEY, "2023", "2023", monthly=True)
    assert catalogue.requests() == []
