"""One pass, cut to the area, as a GeoTIFF in the cache."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from rasterio.io import MemoryFile

from satquery.atomic import atomic_path, check_writable, unwritable
from satquery.config import Config
from satquery.locations import cache_folder
from satquery.progress import Progress
from satquery.sources.assembly import assemble
from satquery.sources.bands import RGB
from satquery.sources.calibration import Calibration
from satquery.sources.catalogue.area import Area
from satquery.sources.catalogue.network import BadAsset, Connection
from satquery.sources.catalogue.offsets import OFFSET, SCALE, true_offset
from satquery.sources.catalogue.passes import BANDS, Pass, Tile
from satquery.sources.catalogue.windows import RemoteWindow, prefetch
from satquery.sources.files.bundle import list_files
from satquery.sources.grid import Grid
from satquery.sources.identify import identify
from satquery.sources.origin import origin_tags
from satquery.sources.products import MASKS
from satquery.sources.source import Source
from satquery.sources.survey import survey

_VERSION = 3  # part of the cache's key
_NO_DATA = -32768
_SAMPLE_SIDE, _THUMBNAIL_SIDE = 512, 160
_LEAST_SAMPLE = 25  # pixels
_IN_USE = 2  # the latest cut-outs stay whatever their size, or a pair would push each other out


@dataclass(frozen=True)
class Cut:
    area: Area
    tiles: Pass
    config: Config

    @property
    def name(self) -> str:
        return f"sentinel-2_{self.tiles[0].time.date()}.tif"

    def fetch(self, progress: Progress) -> Path:
        """With the file in the cache, this uses no network."""
        key = repr((_VERSION, self.area.outline.wkb_hex, [(tile.id, tile.bands) for tile in self.tiles]))
        path = cache_folder("imagery") / hashlib.sha256(key.encode()).hexdigest()[:16] / self.name
        if not path.is_file():
            check_writable(path)
            # Made outside the cache, so that a process that is killed leaves nothing in it.
            with TemporaryDirectory(prefix="satquery-") as folder:
                try:
                    made = self._download(Path(folder), progress)
                except OSError as error:
                    raise unwritable(Path(folder), error) from error
                with atomic_path(path) as scratch:
                    shutil.move(made, scratch)
        with suppress(OSError):  # a cache that is read-only, or that another process is clearing
            os.utime(path.parent)
            _evict(path.parent.parent, self.config.catalogue.cache_mb * 2**20)
        return path

    def _download(self, folder: Path, progress: Progress) -> Path:
        grid = self.area.grid
        bands = [band for band in BANDS if all(band in tile.bands for tile in self.tiles)]
        names, doubts = [*bands, "scl"], []
        values, wanted = np.full((len(names), *grid.shape), _NO_DATA, np.int16), self.area.inside(grid)
        state, outside = (0.0, f"Downloading {self.tiles[0].time.date()}"), 1 - float(wanted.mean())
        connection = Connection(self.config.catalogue, lambda: progress(*state))
        with connection.session:
            parts = [RemoteWindow(connection, tile, name, grid) for tile in self.tiles for name in names]
            ahead, step = prefetch(connection, parts), -(-max(grid.shape) // _SAMPLE_SIDE)
            stored = values.view(np.uint16)  # a tile's numbers are converted where they lie, which halves the memory
            for number, tile in enumerate(self.tiles):
                sample = np.empty(stored[:, ::step, ::step].shape, np.uint16)
                for place in range(len(names)):
                    state = (number + place / len(names)) / len(self.tiles), state[1]
                    progress(*state)
                    counts = _counts(next(ahead).read())
                    np.copyto(stored[place], counts, where=wanted)
                    sample[place] = counts[::step, ::step]
                if not (new := _has_data(stored) & wanted).any():
                    continue
                sample = sample if _has_data(sample).any() else stored[:, new][:, None]
                found = self._calibration(tile, bands, sample, folder)
                doubts += [f"{tile.id}: {warning}" for warning in ([found.doubt] if found.doubt else found.warnings)]
                for place in range(len(bands)):
                    taken = stored[place][new].astype("float32")[None]
                    found.apply(taken, [place])
                    taken /= SCALE
                    values[place][new] = taken.round(out=taken).clip(-9000, 32767, out=taken)[0]
                wanted &= ~new
        np.copyto(values, _NO_DATA, where=wanted)
        items = [tile.id for tile in self.tiles]
        tags = origin_tags(items, self.tiles[0].time, self.config.catalogue.host, doubts, outside)
        scales = [*[SCALE] * len(bands), 1]
        return _write(folder / self.name, values, grid, names, scales, [0] * len(names), tags, _NO_DATA)

    def _calibration(self, tile: Tile, bands: list[str], sample: np.ndarray, folder: Path) -> Calibration:
        """The sample is opened as a user's file is, so the same tests catch a declared offset that is not true."""
        held, stated = _has_data(sample), [tile.bands[band] for band in bands]
        # Cloud is bright with an offset or without, and would hide what the ground shows.
        clear = held & ~MASKS["scl"].cloud(sample[-1:])
        ground = clear if clear.sum() >= _LEAST_SAMPLE else held
        sample, offsets, unsure = sample[:-1] * ground, [band.offset for band in stated], False
        if {(band.scale, band.offset) for band in stated} in ({(SCALE, 0)}, {(SCALE, OFFSET)}):
            offset, unsure = true_offset(sample[:, ground], bands, offsets[0])
            offsets = [offset] * len(bands)
        path = _write(
            folder / "sentinel-2.tif",
            sample,
            self.area.grid.resized(*sample.shape[:0:-1]),
            bands,
            [band.scale or 1 for band in stated],
            offsets,
            {},
            0,
        )
        source, limits = Source(path), self.config.limits
        found = identify(survey(assemble(list_files(source, limits), tile.id, limits)), source).calibration
        if found.units != "reflectance":
            raise BadAsset(f"The values of {tile.id} are not surface reflectance; use a Level-2A collection.")
        if not unsure:
            return found
        said = f"The catalogue's offset seems untrue of the pixels, so {offsets[0]:g} was assumed"
        return replace(
            found, doubt=f"{said}; if it is true, correct it with offset={-OFFSET if offsets[0] else OFFSET}."
        )


def _counts(values: np.ndarray) -> np.ndarray:
    """With 0 for no data."""
    return np.fmax(values, 0, out=values).round(out=values).clip(0, 65535, out=values).astype(np.uint16)


def _has_data(stored: np.ndarray) -> np.ndarray:
    return stored.all(axis=0) & (stored[-1] > 1)  # class 1 is a defective pixel


def thumbnails(cuts: Sequence[Cut], progress: Progress) -> Iterator[Image.Image | None]:
    """Of passes over one area. None for one whose files cannot be read."""
    area, state = cuts[0].area, (0.0, "Fetching the thumbnails")
    grid = area.grid.reduced(_THUMBNAIL_SIDE)
    connection = Connection(cuts[0].config.catalogue, lambda: progress(*state))
    with connection.session:
        parts = [RemoteWindow(connection, tile, band, grid) for cut in cuts for tile in cut.tiles for band in RGB]
        ahead = prefetch(connection, parts)
        for number, cut in enumerate(cuts):
            state = number / len(cuts), state[1]
            own = [[next(ahead) for _ in RGB] for _ in cut.tiles]
            try:
                yield _picture([np.stack([part.read() for part in tile]) for tile in own], area.inside(grid))
            except BadAsset:
                yield None


def _picture(tiles: list[np.ndarray], inside: np.ndarray) -> Image.Image:
    colours = np.full(tiles[0].shape, np.nan, "float32")
    for values in tiles:
        darkest = np.nanmin(values, initial=1000)  # takes off the offset, if there is one, and some haze
        colours = np.where(np.isnan(colours), (values - darkest) * SCALE, colours)
    levels = np.nan_to_num(colours / 0.3).clip(0, 1) ** 0.6
    return Image.fromarray((np.dstack([*levels, np.isfinite(colours).all(axis=0) & inside]) * 255).astype(np.uint8))


def _write(
    path: Path,
    values: np.ndarray,
    grid: Grid,
    names: list[str],
    scales: list[float],
    offsets: list[float],
    tags: dict[str, str],
    nodata: int,
) -> Path:
    layout = {"tiled": True, "compress": "deflate", "predictor": 2, "zlevel": 1, "photometric": "minisblack"}
    shape = {"width": grid.width, "height": grid.height, "count": len(values), "dtype": values.dtype}
    # GDAL only logs a write that fails as the file closes, so on a full disk it would leave one that is cut short.
    with MemoryFile() as memory:
        with memory.open("GTiff", crs=grid.crs, transform=grid.transform, nodata=nodata, **shape, **layout) as file:
            file.write(values)
            file.descriptions, file.scales, file.offsets = names, scales, offsets
            file.update_tags(**tags)
        path.write_bytes(memory.getbuffer())
    return path


def _evict(cache: Path, most_bytes: float) -> None:
    total = 0
    for place, folder in enumerate(
        sorted(filter(Path.is_dir, cache.iterdir()), key=lambda each: -each.stat().st_mtime_ns)
    ):
        total += sum(file.stat().st_size for file in folder.iterdir())
        if total > most_bytes and place >= _IN_USE:
            shutil.rmtree(folder)
