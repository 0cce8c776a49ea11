"""Small layers that lie on the test scenes."""

import json

import numpy as np
import shapely

from tests.scenes import UTM, origin, write_tiff


def vector_layer(path, shapes, rows):
    """`shapes` are in the scenes' pixels, and `rows` are their attributes."""
    placed = shapely.transform(shapes, lambda points: np.column_stack(origin() @ points.T))
    features = [
        {"type": "Feature", "properties": row, "geometry": shapely.geometry.mapping(shape)}
        for shape, row in zip(placed, rows, strict=True)
    ]
    crs = {"type": "name", "properties": {"name": UTM}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path


def small_layers(folder):
    corners = np.column_stack([np.arange(2, 62, 5), np.arange(1, 61, 5)])
    shapes = {
        "wells": shapely.points(corners),
        "houses": shapely.box(*corners.T, *(corners + 2).T),
        "roads": shapely.linestrings([[[10.5, -9], [10.5, 80]], [[0, 50.5], [64, 50.5]]]),
    }
    kinds = [{"kind": ("shop", "home")[number % 2]} for number in range(len(corners))]
    layers = {name: vector_layer(folder / f"{name}.geojson", each, kinds[: len(each)]) for name, each in shapes.items()}
    heights = np.tile(100 + 5 * np.arange(32, dtype="float32"), (32, 1))
    for name in ("population", "elevation"):
        layers[name] = write_tiff(folder / f"{name}.tif", heights, transform=origin(pixel=20))
    return layers
