import json
import re

import numpy as np
import pytest
import rasterio

import satquery
from satquery.samples import catalogue, download_samples
from tests.sample_server import serving_samples


@pytest.fixture
def server(tmp_path, monkeypatch):
    with serving_samples(tmp_path, monkeypatch) as serving:
        yield serving


def cached():
    return [sample.name for sample in catalogue() if sample.is_cached()]


def test_every_download_is_pinned_to_a_commit_and_a_hash():
    files = [file for sample in catalogue() for file in sample.files]
    assert len(files) == 7
    for file in files:
        assert re.fullmatch(rf"https://.+/[0-9a-f]{{40}}/.+/{file.name}", file.url)
        assert re.fullmatch("[0-9a-f]{64}", file.sha256)


def test_each_question_asks_for_the_task_that_its_scene_shows(reader):
    readings = reader.read([sample.question for sample in catalogue()])
    assert [reading.task for reading in readings] == ["change", "optical_sar", "caption"]


def test_the_command_downloads_once_and_gives_credit(run, server):
    assert (cached(), server.requested) == ([], [])
    code, out, err = run("samples")
    assert code == 0 and all("Downloading" in line for line in err.splitlines())  # a slow run shows its progress
    assert all(sample.credit in out and str(sample.paths()[0]) in out for sample in catalogue())
    assert len(server.requested) == 7

    server.stop()
    code, out, _ = run("samples", "--json")
    assert code == 0
    assert [row["images"] for row in json.loads(out)] == [list(map(str, each.paths())) for each in catalogue()]


def test_the_envi_pair_becomes_dated_geotiffs_with_named_bands(server):
    paths = download_samples()[0].paths()
    for path, name, date in zip(paths, ("2000TM", "2003TM"), ("2000-03-17", "2003-02-06"), strict=True):
        with rasterio.open(path) as copy, rasterio.open(server.folder / name) as source:
            assert (copy.driver, copy.crs, copy.transform) == ("GTiff", source.crs, source.transform)
            assert copy.descriptions == ("blue", "green", "red", "nir", "swir16", "swir22")
            assert np.array_equal(copy.read(), source.read())
        assert satquery.inspect(path.rename(path.with_name(f"{name[-3]}.tif"))).date == date


def test_a_damaged_file_is_fetched_again(server):
    path = download_samples()[2].paths()[0]
    path.write_text("damaged")
    download_samples()
    assert server.requested[7:] == [path.name]
    assert path.read_bytes() == (server.folder / path.name).read_bytes()


@pytest.mark.parametrize(
    ("fault", "cause", "kept"),
    [
        (lambda server: server.stop(), "connect to the internet", []),
        (lambda server: (server.folder / "2003TM.HDR").write_text("please sign in"), "wrong checksum", []),
        (lambda server: (server.folder / "RGB.byte.tif").unlink(), "answered 404", ["taizhou", "spain"]),
    ],
    ids=["no network", "wrong bytes", "gone"],
)
def test_a_failure_is_one_sentence_and_keeps_only_whole_scenes(run, server, fault, cause, kept):
    fault(server)
    code, out, err = run("samples")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("satquery: download_failed: ") and cause in err
    assert cached() == kept


def test_a_cache_that_cannot_be_written_is_not_blamed_on_the_network(run, server):
    (server.folder / ".cache").write_text("a file in the way")
    code, _, err = run("samples")
    assert code == 2 and "unwritable_output" in err
    assert (cached(), server.requested) == ([], [])
