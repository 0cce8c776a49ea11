"""A stand-in for the samples' hosts: the shipped catalogue, with generated files on loopback."""

import hashlib
import json
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import rasterio

from satquery import samples
from satquery.locations import ASSETS

_COPIES = {
    "Spain_7370579_S2Hand.tif": "cloudy_optical.tif",
    "Spain_7370579_S1Hand.tif": "radar.tif",
    "RGB.byte.tif": "elsewhere.tif",
}


class _Handler(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requested.append(self.path.lstrip("/"))

    def log_message(self, *_):
        pass


class SampleServer(HTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.folder, self.requested = folder, []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


def _write_envi(path, asset):
    with rasterio.open(ASSETS / asset) as source:
        pixels = (source.read([1, 2, 3, 4, 5, 5]) // 40).astype("uint8")
        layout = source.meta | {"driver": "ENVI", "count": 6, "dtype": "uint8", "nodata": None}
    with rasterio.Env(GDAL_PAM_ENABLED="NO"), rasterio.open(path, "w", **layout) as file:
        file.write(pixels)
    path.with_suffix(".hdr").rename(path.with_suffix(".HDR"))


@contextmanager
def serving_samples(folder, monkeypatch):
    """Also moves the cache, to a hidden folder as on Linux, since Gradio treats those differently."""
    _write_envi(folder / "2000TM", "flood_before.tif")
    _write_envi(folder / "2003TM", "flood_after.tif")
    for name, asset in _COPIES.items():
        shutil.copy(ASSETS / asset, folder / name)
    server = SampleServer(folder)
    catalogue = json.loads(samples.CATALOGUE.read_bytes())
    for file in (file for sample in catalogue for file in sample["files"]):
        file["url"] = f"http://127.0.0.1:{server.server_port}/{file['name']}"
        file["sha256"] = hashlib.sha256((folder / file["name"]).read_bytes()).hexdigest()
    (folder / "samples.json").write_text(json.dumps(catalogue))
    monkeypatch.setattr(samples, "CATALOGUE", folder / "samples.json")
    monkeypatch.setenv("SATQUERY_CACHE", str(folder / ".cache"))
    try:
        yield server
    finally:
        server.stop()
