"""ENVI, ERDAS Imagine, NetCDF, ASCII grids, sidecars and tar archives."""

import gzip
import io
import shutil
import tarfile
import zipfile

import h5py
import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from PIL import Image
from rasterio.crs import CRS
from scipy.io import netcdf_file

import satquery
from satquery.cli.options import sources
from satquery.sources.files.netcdf import date_of
from satquery.sources.source import Source

UTM = CRS.from_epsg(32633)
TRANSFORM = Affine(10, 0, 400_000, 0, -10, 5_200_000)
WORLD = "10\n0\n0\n-10\n400005\n5199995\n"
PRJ = UTM.to_wkt(version="WKT1_ESRI")
NAMES = ["blue", "green", "red", "nir"]
VALUES = np.random.default_rng(1).normal([300, 550, 350, 3200], 20, (48, 40, 4)).T.astype("uint16", order="C")


def write(path, driver, values=VALUES, names=NAMES, **options):
    path.parent.mkdir(exist_ok=True)
    count, height, width = values.shape
    with (
        rasterio.Env(GDAL_PAM_ENABLED="NO"),
        rasterio.open(
            path,
            "w",
            driver,
            width,
            height,
            count,
            dtype=values.dtype,
            **{"crs": UTM, "transform": TRANSFORM} | options,
        ) as file,
    ):
        file.write(values)
        if names:
            file.descriptions = names
    return path


def text(path, content):
    path.write_text(content)
    return path


def envi(folder, data="a.dat", header="a.hdr", more="", values=VALUES):
    (folder / data).write_bytes(values.astype("<u2").tobytes())
    fields = "samples = 48\nlines = 40\nbands = 4\ndata type = 12\ninterleave = bsq\nbyte order = 0\n"
    place = "map info = {UTM, 1, 1, 400000, 5200000, 10, 10, 33, North, WGS-84}\n"
    return [folder / data, text(folder / header, f"ENVI\n{fields}{place}{more}\n")]


def picture(path):
    Image.fromarray((VALUES[:3] // 4).astype("uint8").transpose(1, 2, 0)).save(path)
    return path


def series(path, variables=("ndvi",), days=(0, 31, 60), axis=("time", "days since 2024-01-01")):
    """Variable v at step t holds 0.1 × (t + 1) + 0.4 × v, on latitudes and longitudes with no CRS."""
    with netcdf_file(path, "w") as file:
        axes = {
            axis[0]: (days, axis[1]),
            "lat": (46 + np.arange(20) / 1000, "degrees_north"),
            "lon": (14 + np.arange(30) / 1000, "degrees_east"),
        }
        for name, (values, units) in axes.items():
            file.createDimension(name, len(values))
            steps = file.createVariable(name, "d", (name,))
            steps[:], steps.units = values, units
        for index, name in enumerate(variables):
            steps = 0.1 * np.arange(1, len(days) + 1)[:, None, None] + 0.4 * index
            file.createVariable(name, "f", tuple(axes))[:] = steps + np.linspace(-0.001, 0.001, 600).reshape(20, 30)
    return path


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for file in files:
                archive.write(file, f"product/{file.name}")
    else:
        with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
            for file in files:
                archive.add(file, f"./{file.name}")
    return path


def deliver(how, files, tmp_path):
    if how == "loose":
        return Source(files)
    if how not in ("folder", "uploaded"):
        return pack(tmp_path / f"delivery.{how}", files)
    folders = [tmp_path / (f"upload{index}" if how == "uploaded" else "folder") for index in range(len(files))]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    copies = [shutil.copy(file, folder) for file, folder in zip(files, folders, strict=True)]
    return Source(copies) if how == "uploaded" else folders[0]


def assert_placed(scene):
    assert scene.asset.crs == "EPSG:32633"
    assert scene.grid.transform.almost_equals(TRANSFORM)


def assert_the_stack(scene):
    assert_placed(scene)
    assert scene.asset.bands == NAMES
    assert np.allclose(scene.read().data, VALUES / 1e4)


def mean(scene):
    return round(float(scene.read().data.mean()), 3)


WAYS = pytest.mark.parametrize("how", ["loose", "uploaded", "folder", "zip", "tar", "tar.gz", "tgz"])


@WAYS
def test_envi_however_it_is_delivered(tmp_path, scene_of, how):
    files = envi(tmp_path, more="band names = {Blue,\n Green, Red, NIR}\nacquisition time = 2023-04-05T10:00:00Z")
    scene = scene_of(deliver(how, [*files, text(tmp_path / "a.roi", "x")], tmp_path))
    assert_the_stack(scene)
    assert scene.asset.date == "2023-04-05"


@pytest.mark.parametrize(
    ("data", "header"),
    [("a", "a.hdr"), ("a.img", "a.img.hdr"), ("A.BSQ", "a.HDR"), ("v1.2", "v1.2.hdr"), ("a.x", "a.hdr")],
)
def test_envi_under_any_name(tmp_path, scene_of, data, header):
    assert_the_stack(scene_of(Source(envi(tmp_path, data, header))))


@pytest.mark.parametrize("interleave", ["bil", "bip"])
def test_envi_in_any_interleave(tmp_path, scene_of, interleave):
    assert_the_stack(scene_of(write(tmp_path / "in" / "a.dat", "ENVI", names=None, interleave=interleave).parent))


def test_envi_wavelengths_outrank_made_up_names_and_display_bands(tmp_path, scene_of):
    more = (
        "band names = {Band 1, Band 2, Band 3, Band 4}\nwavelength = {0.84, 0.66, 0.56, 0.48}\ndefault bands = {1,2,3}"
    )
    assert scene_of(Source(envi(tmp_path, more=more, values=VALUES[::-1]))).asset.bands == NAMES[::-1]


def test_envi_scale_factor_and_values_that_start_like_a_bmp(tmp_path, scene_of):
    values = VALUES * 2
    values[0, 0, 0] = int.from_bytes(b"BM", "little")
    scene = scene_of(Source(envi(tmp_path, more="reflectance scale factor = 20000", values=values)))
    assert np.allclose(scene.read().band("nir"), VALUES[3] / 1e4)


def test_envi_that_cannot_be_read(tmp_path, refusal):
    data, header = envi(tmp_path)
    assert "give its .hdr" in refusal(data).message  # the header lies beside it, but was not given
    assert "only describes an image" in refusal(header).message
    assert refusal(Source([data, header]), max_side=30).code == "image_too_large"
    data.write_bytes(data.read_bytes()[:-2])
    assert "cut short" in refusal(Source([data, header])).message
    assert "not an ENVI header" in refusal(Source([data, text(header, "NROWS 40")])).message
    assert "points at other files" in refusal(Source(envi(tmp_path, more="file type = ENVI Meta File"))).message


def test_an_envi_header_cannot_name_its_data(tmp_path, scene_of):
    (tmp_path / "other.dat").write_bytes(bytes(VALUES.nbytes))
    assert_the_stack(scene_of(Source(envi(tmp_path, more=f"data file = {tmp_path / 'other.dat'}"))))


@pytest.mark.parametrize("options", [{}, {"COMPRESSED": "YES"}, {"names": None}])
def test_imagine(tmp_path, scene_of, refusal, options):
    path = write(tmp_path / "a.img", "HFA", **options)
    assert_the_stack(scene_of(path))
    assert refusal(path, max_bands=3).code == "image_too_large"
    path.write_bytes(path.read_bytes()[:5000])
    assert refusal(path).code == "unreadable_image"


def test_an_imagine_spill_file_is_read_only_if_given(tmp_path, scene_of, refusal):
    path = write(tmp_path / "scene.img", "HFA", USE_SPILL="YES")
    files = [path, path.with_suffix(".ige")]
    assert_the_stack(scene_of(deliver("uploaded", files, tmp_path)))
    assert "scene.ige, which was not given" in refusal(path).message
    path.write_bytes(path.read_bytes().replace(b"scene.ige", b"../ab.ige"))
    assert "points at other files" in refusal(Source(files)).message


def test_imagine_overviews_in_another_file_are_not_used(tmp_path, scene_of):
    path = write(tmp_path / "in" / "a.img", "HFA", np.zeros((1, 2100, 2100), "uint8"), None, COMPRESSED="YES")
    with rasterio.Env(HFA_USE_RRD="YES"), rasterio.open(path, "r+") as file:
        file.build_overviews([2])
        file.write(np.full((1, 2100, 2100), 7, "uint8"))
    assert path.with_suffix(".rrd").exists()
    assert np.allclose(scene_of(path.parent).overview.data, 7)


@pytest.mark.parametrize("layout", ["NC", "NC4"])
def test_netcdf_written_by_gdal(tmp_path, scene_of, refusal, layout):
    path = tmp_path / "a.nc"
    rasterio.shutil.copy(write(tmp_path / "a.tif", "GTiff", VALUES.astype("int16")), path, "netCDF", FORMAT=layout)
    assert_the_stack(scene_of(path))
    assert refusal(path, max_side=30).code == "image_too_large"
    path.write_bytes(path.read_bytes()[:-900])
    assert "cut short" in refusal(path).message


def test_netcdf_says_what_was_taken_and_how_to_choose(tmp_path, scene_of):
    path = series(tmp_path / "a.nc", ("ndvi", "evi"))
    scene = scene_of(path)
    assert (mean(scene), scene.asset.date, scene.asset.crs) == (0.1, "2024-01-01", "EPSG:4326")
    (variables,) = scene.asset.warnings
    assert "several variables (ndvi, evi). Choose one by correcting the variable" in variables
    chosen = scene_of(Source(path, variable="EVI", date="2024-02-01"))
    assert (mean(chosen), chosen.asset.warnings) == (0.6, [])
    assert [mean(scene_of(Source(path, date=date))) for date in ("2024-03-01", "2024-02-01", None)] == [0.3, 0.2, 0.1]


def settled(path, *labels):
    """The mean NDVI, once each refusal has been answered with the choice of that label."""
    query, corrections = {"measure": "mean", "index": {"name": "ndvi"}}, {}
    for label in labels:
        (result,) = satquery.ask("", [Source(path, **corrections)], query=query).results
        assert (result.status, result.value) == ("cannot", None)
        corrections |= next(choice.corrections for choice in result.choices if choice.label == label)
    return round(satquery.ask("", [Source(path, **corrections)], query=query).results[0].value, 2)


def test_no_figure_is_given_until_the_variable_and_step_are_chosen(tmp_path):
    assert settled(series(tmp_path / "b.nc", ("evi", "ndvi")), "ndvi") == 0.7  # on the last date
    assert settled(series(tmp_path / "c.nc", ("ndvi", "evi", "ndvi_qa"), days=(5,))) == 0.1
    assert settled(series(tmp_path / "d.nc", days=(0.25, 0.5)), "time 0.5 days since 2024-01-01") == 0.2


def test_a_depth_is_chosen_among_the_variables(tmp_path, refusal):
    path = series(tmp_path / "a.nc", axis=("depth", "m"))
    assert settled(path, "depth 31 m") == 0.2
    assert "choose from 0, 31, 60" in refusal(Source(path, variable="depth=5")).message
    assert "has no axis level" in refusal(Source(path, variable="level=5")).message


def test_netcdf_variables_named_as_bands_make_one_image(tmp_path, scene_of):
    path = series(tmp_path / "a.nc", ("B04", "B08", "B04_error"), days=(5,))
    asset = scene_of(path).asset
    assert (asset.bands, asset.date) == (["red", "nir"], "2024-01-06")
    assert scene_of(Source(path, variable="B08,B04", date="2020-01-01")).asset.bands == ["nir", "red"]


@pytest.mark.parametrize("layout", ["classic", "hdf5"])
def test_netcdf_with_a_band_axis_and_a_single_time(tmp_path, scene_of, layout):
    path, names, units = tmp_path / "a.nc", NAMES[::-1], "days since 2022-03-04"
    if layout == "classic":
        with netcdf_file(path, "w") as file:
            for axis, size in {"band": 4, "y": 40, "x": 48, "letter": 5}.items():
                file.createDimension(axis, size)
            file.createVariable("band", "c", ("band", "letter"))[:] = np.array(names, "S5").view("S1").reshape(4, 5)
            file.createVariable("data", "h", ("band", "y", "x"))[:] = VALUES[::-1]
            time = file.createVariable("time", "i", ())
            time.data[()], time.units = 3, units
    else:
        with h5py.File(path, "w") as file:
            file["data"] = VALUES[::-1]
            for index, (axis, values) in enumerate({"band": names, "y": range(40), "x": range(48)}.items()):
                file.create_dataset(axis, data=list(values)).make_scale(axis)
                file["data"].dims[index].attach_scale(file[axis])
            file.create_dataset("time", data=3).attrs["units"] = units
    asset = scene_of(path).asset
    assert (asset.bands, asset.date, asset.warnings) == (names, "2022-03-07", [])


def test_netcdf_with_its_variable_in_a_group(tmp_path, scene_of):
    with h5py.File(tmp_path / "a.nc", "w") as file:
        file["product/ndvi"] = np.linspace(0.2, 0.4, 64, dtype="float32").reshape(8, 8)
    assert mean(scene_of(tmp_path / "a.nc")) == 0.3


def test_a_choice_that_the_file_does_not_offer(tmp_path, refusal):
    path = series(tmp_path / "a.nc", ("ndvi", "evi"))
    assert "choose from ndvi, evi" in refusal(Source(path, variable="lst")).message
    assert "choose from 2024-01-01, 2024-02-01" in refusal(Source(path, date="2024-01-02")).message
    assert refusal(Source(picture(tmp_path / "a.png"), variable="ndvi")).code == "invalid_option"


def test_the_band_limit_does_not_count_dates(tmp_path, scene_of):
    assert scene_of(Source(series(tmp_path / "a.nc", days=range(300)), date="2024-01-03")).asset.date == "2024-01-03"


@pytest.mark.parametrize(
    ("value", "units", "calendar", "date"),
    [
        ("1704103200", "seconds since 1970-01-01T00:00:00Z", "", "2024-01-01"),
        ("13", "hours since 2020-2-28 12:00", "gregorian", "2020-02-29"),
        ("424", "days since 2019-01-01", "noleap", "2020-03-01"),
        ("390", "days since 2019-01-01", "360_day", "2020-02-01"),
        ("17067072", "hours since 1-1-1 00:00:0.0", "", "1948-01-01"),
        ("14", "months since 2000-01-01", "", "2001-03-01"),
        ("3", "years since 2000-07-01", "", "2003-07-01"),
        ("86400000000000", "nanoseconds since 2024-02-28 00:00:00", "proleptic_gregorian", "2024-02-29"),
        ("59", "Days since 2019-01-01 00:00:00 UTC", "360_day", "2019-02-28"),
        ("59", "days since 2019-01-01", "all_leap", "2019-02-28"),
        ("0", "hours since 2020-01-01 22:00:00 -06:00", "", "2020-01-02"),
        ("1e30", "days since 2000-01-01", "", None),
        ("nan", "days since 2000-01-01", "", None),
        ("1", "days since launch", "", None),
        ("850", "hPa", "", None),
        ("1", "", "", None),
    ],
)
def test_netcdf_times(value, units, calendar, date):
    assert date_of(value, units, calendar) == date


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_netcdf_that_keeps_its_values_in_another_file(tmp_path, refusal, way):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["values"] = np.ones((8, 8), "uint8")
    with h5py.File(tmp_path / "a.nc", "w") as file:
        group = file.create_group("inner")
        if way == "link":
            group["ndvi"] = h5py.ExternalLink(other, "values")
        elif way == "storage":
            group.create_dataset("ndvi", (8, 8), "uint8", external=[(other, 0, 64)])
        else:
            layout = h5py.VirtualLayout((8, 8), "uint8")
            layout[:] = h5py.VirtualSource(other, "values", (8, 8))
            group.create_virtual_dataset("ndvi", layout)
    assert "points at other files" in refusal(tmp_path / "a.nc").message


def test_netcdf_chunks_are_limited(tmp_path, refusal):
    with h5py.File(tmp_path / "a.nc", "w") as file:
        file.create_dataset("ndvi", (100, 100, 100), "float32", chunks=(100, 100, 100))
    assert "max_block_mb" in refusal(tmp_path / "a.nc", max_block_mb=1).message


ESRI_GRID = "NCOLS 3\nNROWS 2\nXLLCORNER 400000\nYLLCORNER 5199980\nCELLSIZE 10\nNODATA_VALUE -5\n"
GRASS_GRID = "north: 5200000\nsouth: 5199980\neast: 400030\nwest: 400000\nrows: 2\ncols: 3\nnull: -5\n"
KEYWORD_PRJ = "Projection UTM\nZone 33\nDatum WGS84\nUnits METERS\nParameters\n"


@pytest.mark.parametrize(
    ("name", "start", "prj"),
    [("ndvi.asc", ESRI_GRID, PRJ), ("ndvi.txt", ESRI_GRID, KEYWORD_PRJ), ("ndvi", GRASS_GRID, PRJ)],
)
def test_ascii_grids(tmp_path, scene_of, refusal, name, start, prj):
    path = text(tmp_path / name, start + "0.1 0.2 0.3\n0.4 0.5 -5\n")
    scene = scene_of(Source([path, text(tmp_path / "ndvi.prj", prj)]))
    assert_placed(scene)
    assert np.allclose(scene.read().data, [[[0.1, 0.2, 0.3], [0.4, 0.5, np.nan]]], equal_nan=True)
    assert "give its .prj" in scene_of(path).asset.warnings[0]
    assert "cut short" in refusal(text(path, start + "0.1 0.2 0.3\n0.4")).message


@WAYS
def test_a_world_file_however_it_is_delivered(tmp_path, scene_of, how):
    files = [text(tmp_path / "MAP.PGW", WORLD), picture(tmp_path / "Map.png"), text(tmp_path / "map.Prj", PRJ)]
    scene = scene_of(deliver(how, files, tmp_path))
    assert_placed(scene)
    assert scene.asset.evidence["crs"] == "Read from MAP.PGW and map.Prj."


@pytest.mark.parametrize(
    ("image", "world"),
    [
        ("a.tif", "a.tfw"),
        ("a.tiff", "a.tifw"),
        ("a.jpeg", "a.jgw"),
        ("a.jpg", "a.jpg.wld"),
        ("a.png", "a.pngw"),
        ("a.bmp", "a.bpw"),
    ],
)
def test_the_names_of_world_files(tmp_path, scene_of, image, world):
    files = [picture(tmp_path / image), text(tmp_path / world, WORLD), text(tmp_path / "a.prj", "EPSG:32633")]
    assert_placed(scene_of(Source(files)))
    assert scene_of(files[0]).asset.crs is None


def test_a_world_file_yields_to_the_image_and_a_broken_one_is_named(tmp_path, scene_of):
    assert_placed(scene_of(Source([write(tmp_path / "a.tif", "GTiff"), text(tmp_path / "a.tfw", "1 0 0 -1 0 0")])))
    asset = scene_of(Source([picture(tmp_path / "a.png"), text(tmp_path / "a.pgw", "ten")])).asset
    assert asset.warnings == ["a.pgw could not be understood and was ignored."]


def test_an_aux_xml_places_and_names_but_opens_nothing(tmp_path, scene_of):
    other = write(tmp_path / "other.tif", "GTiff", VALUES * 0)
    bands = "".join(
        f'<PAMRasterBand band="{number}"><Description>{name}</Description></PAMRasterBand>'
        for number, name in enumerate(NAMES[::-1], 1)
    )
    content = (
        f"<PAMDataset><SRS>{PRJ}</SRS><GeoTransform>4e5, 10, 0, 52e5, 0, -10</GeoTransform>{bands}"
        f'<Metadata domain="OVERVIEWS"><MDI key="OVERVIEW_FILE">{other}</MDI></Metadata></PAMDataset>'
    )
    path = write(tmp_path / "a.tif", "GTiff", VALUES[::-1], None, crs=None, transform=None)
    scene = scene_of(Source([path, text(tmp_path / "a.tif.aux.xml", content)]))
    assert_placed(scene)
    assert np.allclose(scene.overview.band("nir"), VALUES[3] / 1e4)


@pytest.mark.parametrize("crs", ["{}", "+proj=utm +zone=33 +nadgrids={}", "ESRI::{}"])
def test_a_crs_cannot_be_the_name_of_a_file(tmp_path, scene_of, crs):
    prj = text(tmp_path / "a.prj", crs.format(text(tmp_path / "other.wkt", PRJ)))
    assert scene_of(Source([picture(tmp_path / "a.png"), text(tmp_path / "a.pgw", WORLD), prj])).asset.crs is None


def test_a_header_in_a_list_of_images_joins_its_image(tmp_path):
    assets = satquery.route("Where is the water?", envi(tmp_path)).assets
    assert [(asset.name, asset.bands) for asset in assets] == [("a.dat", NAMES)]


def test_the_command_line_keeps_sidecars_with_their_image(tmp_path):
    paths = [tmp_path / name for name in ("a.dat", "a.hdr", "b.pgw", "b.png")]
    first, second = sources(paths, variable=["", "ndvi"])
    assert (first.paths, second.paths) == ((paths[0], paths[1]), (paths[3], paths[2]))
    assert (first.variable, second.variable) == (None, ("ndvi",))


@pytest.mark.parametrize("suffix", ["tar", "tgz"])
def test_a_tar_has_the_limits_of_a_zip(tmp_path, scene_of, refusal, suffix):
    files = [write(tmp_path / f"{name}.tif", "GTiff", VALUES[[index]], None) for index, name in enumerate(NAMES)]
    path = pack(tmp_path / f"a.{suffix}", [*files, text(tmp_path / "notes.txt", " " * 2**20)])
    assert_the_stack(scene_of(path))
    assert "max_files" in refusal(path, max_files=3).message
    assert "max_unpacked_mb" in refusal(path, max_unpacked_mb=1).message
    whole = path.read_bytes()
    for size in (600, 6144, len(whole) // 2):
        path.write_bytes(whole[:size])
        assert "cut short" in refusal(path).message


@pytest.mark.parametrize(
    ("name", "kind", "cause"),
    [
        ("../B04.tif", tarfile.REGTYPE, "leads outside"),
        ("/B04.tif", tarfile.REGTYPE, "leads outside"),
        ("B04.tif", tarfile.SYMTYPE, "leads outside"),
        ("B04.tif", tarfile.LNKTYPE, "leads outside"),
        ("B04.tif", tarfile.FIFOTYPE, "leads outside"),
        ("x" * 200_000, tarfile.REGTYPE, "damaged"),
    ],
    ids=range(6),
)
def test_a_tar_has_the_guards_of_a_zip(tmp_path, refusal, name, kind, cause):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = kind, "other.tif"
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.addfile(entry, io.BytesIO())
    assert cause in refusal(tmp_path / "a.tar.gz").message


def test_a_gzipped_image_is_to_be_unpacked(tmp_path, refusal):
    (tmp_path / "a.png.gz").write_bytes(gzip.compress(picture(tmp_path / "a.png").read_bytes()))
    assert "unpack it first" in refusal(tmp_path / "a.png.gz").message
