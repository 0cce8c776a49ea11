"""What must be known of a NetCDF file before GDAL opens it, as opening follows links and reads whole axes."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from satquery.config import Limits
from satquery.errors import SatQueryError
from satquery.sources.files.formats import check_block, check_size, damage_error, points_elsewhere, too_large


@contextmanager
def translate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except SatQueryError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, AttributeError, ArithmeticError) as error:
        raise damage_error(name) from error


def check_netcdf(path: Path, name: str, head: bytes, limits: Limits) -> None:
    with translate_errors(name):
        shapes = _classic_shapes(path) if head.startswith(b"CDF") else _hdf5_shapes(path, name, limits)
    if len(shapes) > limits.max_files:
        raise too_large(name, f"holds {len(shapes):,} variables", "max_files", limits, "keep only those that you need")
    for shape in shapes:
        if len(shape) >= 2:
            check_size(name, shape[-1], shape[-2], 1, limits)
            if max(shape) > limits.max_side:
                raise too_large(name, f"has an axis of {max(shape):,} steps", "max_side", limits)


def _classic_shapes(path: Path) -> list[tuple[int, ...]]:
    """SciPy refuses a file that is cut short, where GDAL would read zeros."""
    from scipy.io import netcdf_file

    warnings.filterwarnings("ignore", "Cannot close a netcdf_file")  # said of a file that it has just refused
    with path.open("rb") as stored, netcdf_file(stored, mmap=True) as file:
        return [variable.data.shape for variable in file.variables.values()]


def _hdf5_shapes(path: Path, name: str, limits: Limits) -> list[tuple[int, ...]]:
    import h5py

    shapes = []
    with h5py.File(path, "r", locking=False) as file:
        links: list[tuple[bytes, int]] = []
        file.id.links.visit(lambda link, info: links.append((link, info.type)), info=True)  # follows none of them
        if any(kind not in (h5py.h5l.TYPE_HARD, h5py.h5l.TYPE_SOFT) for _, kind in links):
            raise points_elsewhere(name)
        groups = {file.id}
        for link, _ in links:
            item = file[link]
            if isinstance(item, h5py.Dataset):
                if item.is_virtual or item.external:
                    raise points_elsewhere(name)
                check_block(name, math.prod(item.chunks or ()) * item.dtype.itemsize, limits)
                shapes.append(item.shape or ())
            elif item.id in groups:  # the NetCDF library would walk a loop of groups for ever
                raise damage_error(name)
            else:
                groups.add(item.id)
    return shapes
